"""What decides: the job lifecycle, its drivers and the command line."""
