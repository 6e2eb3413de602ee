"""How a task uses a tile. With the order of the calls, the modes give all dependencies."""

from enum import Enum
from typing import Annotated, Any, TypeAlias


class Mode(Enum):
    IN = "In"
    OUT = "Out"
    INOUT = "InOut"
    SUM = "Sum"


In: TypeAlias = Annotated[Any, Mode.IN]
"""Read only."""
Out: TypeAlias = Annotated[Any, Mode.OUT]
"""Starts zeroed, and replaces the tile."""
InOut: TypeAlias = Annotated[Any, Mode.INOUT]
"""Read and changed in place."""
Sum: TypeAlias = Annotated[Any, Mode.SUM]
"""Starts zeroed, and is added to the tile in an order that does not depend on the ranks."""
