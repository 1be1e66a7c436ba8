import pytest
import transformers
from helpers import PEOPLE

import storeroom


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes every test that needs the demo, so that it is trained once. That is the longest job,
    so it starts first, and the other tests go a file at a time to whichever worker is free."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("demo" if "demo_run" in item.fixturenames else item.path.stem)
        )
    items.sort(key=lambda item: "demo_run" not in item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    transformers.logging.disable_progress_bar()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STOREROOM_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has a key and a ledger of its own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STOREROOM_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """The demo, whose corpus and models many tests go on to use."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, storeroom.demo(folder)


@pytest.fixture(scope="session")
def trained(demo_run):
    return demo_run[0] / "trained"


@pytest.fixture(scope="module")
def short_audits():
    """For tests of weights, in which the audit only has to run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("storeroom.auditing.generation._LENGTH", 2)
        patch.setattr("storeroom.auditing.decoys._DECOYS", (3,))
        yield


@pytest.fixture
def corpus():
    return PEOPLE.records()
