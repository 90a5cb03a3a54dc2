"""CSV and TSV, with a message in each row, as programs write them and spreadsheets save them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.sources.export import Found, ImportQuestion, ReadOptions
from sayback.sources.files import File
from sayback.sources.table.columns import check_keys
from sayback.sources.table.messages import PASSES, Table
from sayback.sources.table.rows import Header, header_of

# Almost any text can pass for a table, so every other reader is asked first.
ORDER = 90
DESCRIPTION = "CSV and TSV with a column of text"

_SUFFIXES = {".csv", ".tsv", ".tab"}
_INSIDE_WORKBOOKS = {"xl/workbook.xml", "META-INF/manifest.xml", "Index/Document.iwa"}


@dataclass(frozen=True, slots=True)
class Tables:
    tables: Sequence[tuple[File, Header]]
    options: ReadOptions
    format = "table"

    @property
    def files(self) -> Sequence[File]:
        return [file for file, _ in self.tables]

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        with progress.step("Reading messages", PASSES * sum(file.size for file in self.files)) as advance:
            for file, header in self.tables:
                yield from Table(file, header, self.options).records(advance)


def recognise(files: Sequence[File], options: ReadOptions) -> Tables | None:
    check_keys(options.columns)
    _refuse_workbook(files)
    headers = [(file, header) for file in files if (header := header_of(file, options))]
    # One known name is enough in a file that says it is a table. Elsewhere it may be any word on a line.
    tables = [(file, header) for file, header in headers if len(header.columns) > 1 or _is_named_so(file)]
    ours = [(file, header) for file, header in tables if not _lacking(header, options)]
    if tables and not ours:
        raise _question(*tables[0], options)
    return Tables(ours, options) if ours else None


def _is_named_so(file: File) -> bool:
    return any(suffix.lower() in _SUFFIXES for suffix in file.path.suffixes[-2:])


def _lacking(header: Header, options: ReadOptions) -> list[str]:
    needed = ["text", *(key for key, name in options.columns.items() if name)]
    return [key for key in needed if key not in header.columns]


def _question(file: File, header: Header, options: ReadOptions) -> ImportQuestion:
    key = _lacking(header, options)[0]
    names = [name[:40] for name in header.names if name][:30]
    missing = f"called {options.columns[key]!r}" if options.columns.get(key) else "of message text"
    return ImportQuestion(
        f"{file.label} has no column {missing}. Its columns are: {', '.join(names)}.",
        f"If one of them holds the {key}, name it with --column {key}=NAME.",
        option=f"columns.{key}",
        choices={name: name for name in names},
    )


def _refuse_workbook(files: Sequence[File]) -> None:
    """Newer workbooks are zips, and so are met from the inside."""
    names = [file.root for file in files if str(file.path) in _INSIDE_WORKBOOKS]
    if len(files) == 1 and files[0].path.suffix.lower() == ".xls" and b"\0" in files[0].head(64):
        names = [files[0].label]
    if names:
        raise SaybackError(f'{names[0]} is a workbook. Save its sheet as "CSV UTF-8" and import that.')
