"""Output folders: private to their owner, and complete or absent."""

import contextlib
import glob
import json
import operator
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from storeroom.errors import InputError

_PARTIAL = ".partial-"
_LOCK = "lock"


class Output:
    """A folder that is about to receive `names`. Creating this checks, before any work, that it can."""

    def __init__(
        self, folder: str | os.PathLike[str], names: Sequence[str], inputs: Iterable[object], overwrite: bool
    ) -> None:
        self.folder = Path(folder)
        self.names, self._overwrite = list(names), overwrite
        here = self.folder.resolve()
        existing = next(path for path in (here, *here.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"{self.folder}: cannot write here, as {existing} is not a writable folder.")
        for source in inputs:
            if isinstance(source, str | os.PathLike) and Path(source).exists():
                path = Path(source).resolve()
                if here.is_relative_to(path) or any(path.is_relative_to(here / name) for name in names):
                    raise InputError(f"{self.folder}: writing here would change the input {source}.")
        self._refuse_if_taken()

    @contextlib.contextmanager
    def staging(self, commit: Callable[[Callable[[], None]], None] = operator.call) -> Iterator[Path]:
        """A hidden folder to write in. On success, `commit` is given the function that moves it into place.

        That is one rename, unless the folder holds other things too. Then `names` move last, and in order.
        """
        here = self.folder.resolve()
        here.parent.mkdir(parents=True, exist_ok=True)
        clear_abandoned(here)
        beside = not here.exists() or self._is_replaceable(here)
        prefix, parent = (f".{here.name}{_PARTIAL}", here.parent) if beside else (_PARTIAL, here)
        with (
            tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as scratch,
            FileLock(Path(scratch, _LOCK)),
        ):
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir(mode=0o700)
            yield new
            for path in new.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
                if path.is_file():
                    with path.open("r+b") as file:
                        os.fsync(file)
            commit(lambda: self._publish(new, old, here, beside))

    def _is_replaceable(self, here: Path) -> bool:
        ours = {path.name for path in here.iterdir()} <= set(self.names)
        return (
            ours
            and os.access(here.parent, os.W_OK)
            and not (here.is_mount() or Path.cwd().is_relative_to(here))
        )

    def _publish(self, new: Path, old: Path, here: Path, beside: bool) -> None:
        self._refuse_if_taken()
        if beside and (not here.exists() or self._is_replaceable(here)):
            moves = [(here, old)] * here.exists() + [(new, here)]
        else:
            old.mkdir()
            names = sorted({path.name for path in new.iterdir()} - set(self.names)) + self.names
            moves = [(here / name, old / name) for name in reversed(names) if (here / name).exists()]
            moves += [(new / name, here / name) for name in names]
        done = []
        try:
            for source, target in moves:
                source.rename(target)
                done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.rename(source)
            raise

    def _refuse_if_taken(self) -> None:
        taken = [name for name in self.names if (self.folder / name).exists()]
        if taken and not self._overwrite:
            raise InputError(f"{self.folder / taken[0]} exists. Choose another --out, or pass --overwrite.")


def clear_abandoned(folder: Path) -> None:
    """Delete what killed runs left on their way to this folder. It may hold private files."""
    beside = folder.parent.glob(f".{glob.escape(folder.name)}{_PARTIAL}*")
    for scratch in (*beside, *folder.glob(f"{_PARTIAL}*")):
        # A run makes `new` only once it holds the lock.
        if (scratch / "new").exists() or (scratch / "old").exists():
            with contextlib.suppress(Timeout, OSError), FileLock(scratch / _LOCK, timeout=0):
                shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def replacing(path: Path, replace: bool = True) -> Iterator[Path]:
    """A file to write, which then appears at `path` complete or not at all, and for its owner alone."""
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=path.parent) as scratch:
        partial = Path(scratch, "file")
        yield partial
        partial.chmod(0o600)
        with partial.open("r+b") as file:
            os.fsync(file)
        if replace:
            partial.replace(path)
        else:
            path.hardlink_to(partial)


def write_whole(path: Path, data: bytes, replace: bool = True) -> None:
    with replacing(path, replace) as partial:
        partial.write_bytes(data)


def write_json(path: Path, document: object) -> None:
    text = json.dumps(document, ensure_ascii=False, indent=2, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def write_json_lines(path: Path, rows: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
