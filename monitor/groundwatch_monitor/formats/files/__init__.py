"""Reading files of rows as people save them, and writing CSV that spreadsheets open safely."""
