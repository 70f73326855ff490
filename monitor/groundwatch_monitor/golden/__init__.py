"""The golden set: questions with known answers, their files, versions and health."""
