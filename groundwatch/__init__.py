"""A production faithfulness monitor for RAG assistants."""
