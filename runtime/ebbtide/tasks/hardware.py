"""The kinds of CPU and GPU that a job has run on, which decide whether its floats are reproducible."""

from dataclasses import dataclass

from ebbtide.checkpoint.format import Manifest


@dataclass(frozen=True)
class Hardware:
    cpus: list[str]
    gpus: list[str]  # "" stands for a rank with none

    @classmethod
    def of(cls, ranks: list[tuple[str, str]], resumed: Manifest | None) -> "Hardware":
        cpus, gpus = (set(kinds) for kinds in zip(*ranks, strict=True))
        if resumed:
            cpus.update(resumed.cpus)
            gpus.update(resumed.gpus)
        return cls(sorted(cpus), sorted(gpus))

    @property
    def one_cpu(self) -> bool:
        return len(self.cpus) == 1

    @property
    def bitwise(self) -> bool:
        return self.one_cpu and len(self.gpus) == 1
