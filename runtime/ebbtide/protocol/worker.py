"""The environment variables that configure an agent. Its ranks see all others, but not these."""

NAME = "EBBTIDE_WORKER_NAME"
SECRET = "EBBTIDE_AGENT_SECRET"  # shared by a job's agents and whoever drives the job
HOST = "EBBTIDE_AGENT_HOST"  # the IP address to listen on
PORT = "EBBTIDE_AGENT_PORT"  # unset: `DEFAULT_PORT`
LISTEN_FD = "EBBTIDE_AGENT_LISTEN_FD"  # an inherited listening socket, instead of `HOST` and `PORT`
LIFELINE_FD = "EBBTIDE_AGENT_LIFELINE_FD"  # an inherited pipe, whose end counts as SIGTERM
MPIEXEC = "EBBTIDE_MPIEXEC"  # a site's own Hydra; unset: the one beside Python, or else on PATH
WORKING_DIR = "EBBTIDE_WORKING_DIR"  # where ranks run; made if missing

VARIABLES = (NAME, SECRET, HOST, PORT, LISTEN_FD, LIFELINE_FD, MPIEXEC, WORKING_DIR)
DEFAULT_PORT = 7677
