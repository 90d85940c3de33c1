"""What grading needs of an assignment's files, whether in our format or an existing suite's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ..sandbox.environment import Environment
from ..sandbox.limits import MEGABYTE
from ..submission.types import Refusal, Upload, UploadPath
from .settings import Settings


class Coursework(ABC):
    root: Path
    settings: Settings
    files: list[str]  # what students hand in
    remarks: Sequence[str] = ()  # what staff should know about how it is graded

    @property
    def filename(self) -> str:
        return self.files[0]

    @property
    def reference(self) -> Path:
        return self.root / "reference"

    @cached_property
    @abstractmethod
    def environment(self) -> Environment: ...

    @abstractmethod
    def wanted(self, functions: Iterable[str]) -> dict[str, list[str]]:
        """Return each file to hand in, with the graded names that it should define."""

    @abstractmethod
    def solution_files(self) -> dict[str, bytes]:
        """Return the instructor's solution, as far as there is one."""

    @abstractmethod
    def given_files(self) -> Iterable[bytes]:
        """Return the Python files that every student was given."""

    @abstractmethod
    def secrets(self) -> list[Path]:
        """Return files of its own with which to check that the sandbox holds."""

    @abstractmethod
    def digest(self) -> str:
        """Return a digest of all that a grade depends on, apart from the hidden data."""

    @abstractmethod
    def packed(self) -> dict[str, bytes]:
        """Return the files of a zip from which it can be opened again."""

    def own_upload(self, files: Mapping[str, bytes]) -> Upload:
        """Return the solution as an upload, with these files in place of its own."""
        return Upload(self.filename, {**self.solution_files(), **files}, ())

    def read(self, functions: Iterable[str], place: UploadPath) -> Upload | Refusal:
        """Return the files to grade, or else why there are none."""
        try:
            return self._read(self.wanted(functions), place)
        except Refusal as refusal:
            return refusal

    def _read(self, wanted: Mapping[str, Sequence[str]], place: UploadPath) -> Upload:
        from ..submission.upload import read_upload

        limits = self.settings.limits
        return read_upload(
            place, wanted, max_bytes=limits.upload_mb * MEGABYTE, max_files=limits.upload_files
        )

    def check_class(self, places: Sequence[UploadPath]) -> None:  # noqa: B027
        """Raise if the class's uploads show that the wrong files are being asked for."""
