"""`python -m ebbtide.apps.fwi` is `ebbtide fwi`."""

import typer

from ebbtide.apps.fwi.command import fwi

typer.run(fwi)
