"""One shot on either device: its gather, and its misfit with the exact gradient."""

import importlib
from typing import Any

import numpy as np

from ebbtide.apps.fwi.scheme import CORRELATE, PLANES, PROPAGATE, RECORD, DeviceArray
from ebbtide.apps.fwi.survey import Survey


def _kernels_for(array: DeviceArray) -> Any:
    """The module `cpu` or `cuda`. Each imports a library that the other device's ranks do not need."""
    return importlib.import_module(".cpu" if isinstance(array, np.ndarray) else ".cuda", __package__)


class Shot:
    def __init__(self, survey: Survey, index: int, velocity: DeviceArray) -> None:
        self._survey, self._grid, self._velocity = survey, survey.grid, velocity
        self._kernels = kernels = _kernels_for(velocity)
        self._medium = self._grid.medium(kernels, velocity * np.float32(survey.time_step / survey.spacing))
        self._source = self._surface()
        self._source[:, self._grid.columns.start + survey.shot_column(index)] = kernels.xp.asarray(
            survey.wavelet()
        )
        self._traces = self._surface()
        self._recorded = (slice(None, None, survey.steps_per_sample), self._grid.columns)
        self._history = kernels.zeros((1, *self._grid.shape))
        self._image = kernels.zeros(self._grid.shape)

    def gather(self) -> DeviceArray:
        """What the receivers record: (sample, receiver)."""
        self._advance(self._wavefield(), self._source, slice(None), PROPAGATE)
        return self._traces[self._recorded]

    def misfit_and_gradient(self, observed: DeviceArray) -> tuple[float, DeviceArray]:
        """Half the sum of squared residuals, and its derivative by each cell's velocity.

        The adjoint wave meets the forward wave in reverse order. Keeping all of that would take
        gigabytes, so it is recomputed a segment at a time from wavefields saved on the way.
        """
        kernels, steps, length = self._kernels, self._survey.steps, self._survey.segment_steps
        segments = [slice(start, min(start + length, steps)) for start in range(0, steps, length)]
        saved = kernels.zeros((len(segments), PLANES, *self._grid.shape))
        forward = self._wavefield()
        for index, segment in enumerate(segments):
            saved[index] = forward
            self._advance(forward, self._source, segment, PROPAGATE)

        residual = self._traces[self._recorded] - observed
        adjoint_source = self._surface()
        adjoint_source[::-1][self._recorded] = residual

        adjoint = self._wavefield()
        self._history = kernels.zeros((length, *self._grid.shape))
        self._image.fill(0)
        for index, segment in reversed(list(enumerate(segments))):
            self._advance(saved[index], self._source, segment, RECORD)
            self._advance(
                adjoint, adjoint_source, slice(steps - segment.stop, steps - segment.start), CORRELATE
            )

        misfit = 0.5 * float(kernels.xp.square(residual.astype(np.float64)).sum())
        # The image is the derivative by log(velocity squared).
        return misfit, 2 * self._grid.fold(self._image) / self._velocity

    def _advance(self, field: DeviceArray, sources: DeviceArray, steps: slice, mode: int) -> None:
        self._kernels.advance(
            self._medium, field, sources[steps], self._traces[steps], mode, self._history, self._image
        )

    def _wavefield(self) -> DeviceArray:
        return self._kernels.zeros((PLANES, *self._grid.shape))

    def _surface(self) -> DeviceArray:
        return self._kernels.zeros((self._survey.steps, self._grid.shape[1]))
