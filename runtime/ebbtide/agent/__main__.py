"""python -m ebbtide.agent -- COMMAND...; `ebbtide.protocol.worker` lists its settings."""

import asyncio
import os
import sys

from ebbtide.agent.serving import Agent
from ebbtide.agent.settings import SettingsError, read_settings
from ebbtide.agent.sweeping import Sweeper


def main() -> None:
    try:
        settings = read_settings(sys.argv[1:], os.environ)
        sweeper = Sweeper()
    except (SettingsError, OSError) as error:
        sys.exit(f"ebbtide agent: {error}")
    with sweeper:
        asyncio.run(Agent(settings, sweeper).serve())


if __name__ == "__main__":
    main()
