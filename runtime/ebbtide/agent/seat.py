"""What Hydra starts in place of a rank. It hands its environment and its PMI socket to the agent.

The agent then starts the real rank as its own child, and so sees its output and its true exit
code, where Hydra would mix the one and lose the other. The seat lives as long as the rank. If
Hydra kills it, the agent knows that the world is over.

This runs as a bare script under `python -I -S`, to start in milliseconds.
"""

import marshal
import os
import socket
import sys


def main() -> None:
    pmi = int(os.environ["PMI_FD"])
    variables = marshal.dumps(dict(os.environ))
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(sys.argv[1])
        socket.send_fds(agent, [len(variables).to_bytes(4, "big")], [pmi])
        os.close(pmi)  # Hydra learns of a rank's death from the last copy being closed
        agent.sendall(variables)
        agent.recv(1)


if __name__ == "__main__":
    main()
