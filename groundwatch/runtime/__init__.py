"""What a process runs on: the data folder, its threads, the terminal, and the service and worker."""
