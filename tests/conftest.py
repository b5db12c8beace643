"""The builds and devices that a test can ask for."""

import signal

import pytest

from support import builds


def pytest_configure():
    """Under nohup or `&` signals come ignored, which the tools would inherit; a handler is not inherited."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def gpu_or_skip():
    if reason := builds.why_no_gpu():
        pytest.skip(reason)
    return builds.CUDA


@pytest.fixture
def cpu():
    """The release build on the CPU."""
    return builds.CPU


@pytest.fixture
def checked():
    """The CPU back end under ASan and UBSan: for the command line and bad input."""
    return builds.CHECKED


@pytest.fixture
def racing():
    """The CPU back end under ThreadSanitizer."""
    probe = builds.execute([builds.RACING.folder / "cv-viz", "-V"])
    if b"unexpected memory mapping" in probe.stderr:
        pytest.skip("this compiler's ThreadSanitizer cannot start on this kernel")
    return builds.RACING


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """The release build on each real device: for whole pictures."""
    return builds.CPU if request.param == "cpu" else gpu_or_skip()


@pytest.fixture(params=["shim", pytest.param("cuda", marks=pytest.mark.gpu)])
def gpu(request):
    """The CUDA kernels, on the sanitized shim and on a GPU: for small pictures."""
    return builds.SHIM if request.param == "shim" else gpu_or_skip()


@pytest.fixture
def real_gpu():
    """For tests marked `gpu` that are too large for the shim."""
    return gpu_or_skip()


@pytest.fixture(params=["checked", "shim", pytest.param("cuda", marks=pytest.mark.gpu)])
def checked_or_gpu(request):
    """Both back ends under the sanitizers, and a GPU: for small pictures at the limits."""
    return gpu_or_skip() if request.param == "cuda" else {"checked": builds.CHECKED, "shim": builds.SHIM}[request.param]
