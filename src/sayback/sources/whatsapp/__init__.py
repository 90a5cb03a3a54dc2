"""WhatsApp's "Export chat", from a phone or a computer: a text file, alone or zipped with its media."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.sources.export import Found, Owner, ReadOptions
from sayback.sources.files import File
from sayback.sources.whatsapp.chat import PASSES, Chat
from sayback.sources.whatsapp.lines import Layout, entries, layout_of
from sayback.sources.whatsapp.placeholders import attachment_names

ORDER = 50
DESCRIPTION = "WhatsApp chats (.txt or .zip)"


@dataclass(frozen=True, slots=True)
class WhatsAppExport:
    chats: Sequence[tuple[File, Layout]]
    files: Sequence[File]
    options: ReadOptions
    format = "WhatsApp chat"

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        owners: dict[str, str] = {}
        with progress.step("Reading messages", PASSES * sum(file.size for file, _ in self.chats)) as advance:
            for file, layout in self.chats:
                chat = Chat(file, layout, self.options)
                yield from chat.records(advance)
                if chat.owner:
                    owners.setdefault(*chat.owner)
        if len(owners) == 1:  # Otherwise the chats come from several phones.
            yield Owner(*owners.popitem())


def recognise(files: Sequence[File], options: ReadOptions) -> WhatsAppExport | None:
    chats = [(file, layout) for file in files if (layout := layout_of(file, options))]
    if not chats:
        if backup := next((file for file in files if file.path.suffix.startswith(".crypt1")), None):
            raise SaybackError(
                f"{backup.label} is WhatsApp's encrypted backup, which only WhatsApp can read. "
                'Open each chat on the phone and choose "Export chat".'
            )
        return None
    taken = [file for file, _ in chats]
    ours = set(map(id, taken))
    others = [file for file in files if id(file) not in ours]
    folders = {file.path.parent for file in others}
    attached = {
        (file.path.parent, name)
        for file, layout in chats
        if file.path.parent in folders
        for entry in entries(file, layout, options)
        for name in attachment_names(entry)
    }
    # The desktop app adds the same chat as Markdown, and keeps attachments in a folder.
    desktops = {file.path.parent for file, layout in chats if layout.is_desktop}
    attached |= {(folder, "chat.md") for folder in desktops}
    media = {folder / "media" for folder in desktops}
    taken += [
        file for file in others if (file.path.parent, file.path.name) in attached or file.path.parent in media
    ]
    return WhatsAppExport(chats, taken, options)
