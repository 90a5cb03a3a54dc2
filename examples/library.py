"""Sayback as a library: learn from a few messages, then suggest replies and complete a word."""

from tempfile import TemporaryDirectory

from sayback import Message, Sayback, Turn

HISTORY = [
    ("ana", "can you check the invoice?"),
    ("ben", "will do"),
    ("ana", "can you update the roadmap?"),
    ("ben", "will do"),
    ("ben", "I moved the zeppelin launch to spring"),
]

with TemporaryDirectory() as home, Sayback(home, database="") as sayback:
    sayback.configure(lite=True)  # Completes without the language model, which is a large download.
    # For a real history: sayback.import_("export.zip"), then sayback.train().
    sayback.add(
        Message(id=str(number), channel="general", public=True, author=author, text=text)
        for number, (author, text) in enumerate(HISTORY)
    )

    on_screen = [Turn(author="ana", text="can you update the slides?")]
    replies = sayback.suggest(on_screen, user="ben", channel="general")
    print("Replies:", [suggestion.text for suggestion in replies.suggestions])

    completions = sayback.complete("after the zep", user="ben", channel="general", messages=on_screen)
    print("Words:", [word.text for word in completions.words])
