"""A worker's first process: starts MPI worlds, relays notices and watches its peers."""
