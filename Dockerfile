ARG BASE=python:3.11-slim

# Targets: operator, cuda-worker and worker (the default). Each runs under any UID.
# Ebbtide itself is always the last layer, so a change of source rebuilds nothing else.

FROM ${BASE} AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore \
    PYTHONUNBUFFERED=1 HOME=/tmp
# The official image has no bytecode, and a user who cannot write it would compile at every start.
RUN python -m compileall -q -x 'site-packages|/tests?/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY requirements.lock /usr/local/share/ebbtide/

# One requirements file for the project and one for each of its extras.
FROM base AS requirements
COPY pyproject.toml /
RUN mkdir /requirements && python -c 'import pathlib, tomllib; \
project = tomllib.loads(pathlib.Path("/pyproject.toml").read_text())["project"]; \
groups = {"worker": project["dependencies"], **project["optional-dependencies"]}; \
[pathlib.Path("/requirements", name).write_text("\n".join(lines)) for name, lines in groups.items()]'

FROM base AS package
RUN pip install -c /usr/local/share/ebbtide/requirements.lock hatchling
COPY pyproject.toml README.md /src/
COPY runtime /src/runtime
COPY operator /src/operator
RUN pip install --no-deps --no-build-isolation --prefix /package /src

FROM base AS operator
COPY --from=requirements /requirements/operator /usr/local/share/ebbtide/
# The operator computes nothing, so it goes without MPI, NumPy and Numba's compiler.
RUN pip install -c /usr/local/share/ebbtide/requirements.lock -r /usr/local/share/ebbtide/operator \
    msgspec pydantic
COPY --from=package /package /usr/local
USER 65532:65532
ENTRYPOINT ["python", "-m", "ebbtide_operator.kube"]

FROM base AS libraries
COPY --from=requirements /requirements/worker /usr/local/share/ebbtide/
RUN pip install -c /usr/local/share/ebbtide/requirements.lock -r /usr/local/share/ebbtide/worker
ENV NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib

FROM libraries AS cuda-worker
# cuda12 or cuda13. The node provides the driver; `ctk` brings NVRTC, cuBLAS and the other libraries.
ARG CUDA=cuda12
COPY --from=requirements /requirements/${CUDA} /usr/local/share/ebbtide/
RUN pip install -c /usr/local/share/ebbtide/requirements.lock -r /usr/local/share/ebbtide/${CUDA} \
    "cupy-${CUDA}x[ctk]"
ENV CUPY_CACHE_DIR=/tmp/cupy NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=package /package /usr/local
USER 65532:65532
CMD ["ebbtide", "--help"]

FROM libraries AS worker
COPY --from=package /package /usr/local
USER 65532:65532
CMD ["ebbtide", "--help"]
