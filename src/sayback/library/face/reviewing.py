"""The operator's view of what has been learned."""

from collections.abc import Sequence

from sayback.complete.answer import LearnedWord
from sayback.complete.words import is_offerable, key_of, split
from sayback.errors import SaybackError
from sayback.events import Review
from sayback.library import reviewing
from sayback.library.face.opened import OpenHome
from sayback.library.profiles import Profile, most_telling_first, profile_of
from sayback.library.reviewing import IntentSummary
from sayback.library.social_map import SocialMap, main_channel, social_map, strongest_ties
from sayback.library.taps import TapRates, tap_rates
from sayback.message import Location
from sayback.soc2seq import require
from sayback.soc2seq.people import PeopleVectors, nearest
from sayback.text.prepare import prepare


class Reviewing(OpenHome):
    def name_of(self, user: str) -> str:
        user = self._lens().person(user)
        with self._follower.current() as replier:
            return replier.memory.names.in_use(user)

    def profile(self, user: str) -> Profile:
        """How a person replies, and to whom. It holds private wordings, so it is for the operator alone."""
        user = self._lens().person(user)
        with self._follower.current() as replier:
            return profile_of(user, replier.memory)

    def social_map(self, people: Sequence[str]) -> SocialMap:
        """A picture of who talks with whom among some people. Private ties are in it too."""
        people = self._lens().people(people)
        with self._follower.current() as replier:
            strengths = strongest_ties(people, replier.memory)
            channels = [main_channel(person, replier.memory) for person in people]
        return social_map(people, channels, strengths)

    def words(self, user: str, *, telling: bool = False) -> list[LearnedWord]:
        """What completion has learned from a person, private words too, so it is for the operator alone.

        The most used come first or, if `telling`, those that most set the person apart.
        """
        user = self._lens().person(user)
        with self._follower.completing() as completer:
            words = completer.memory.words_of(user)
            return most_telling_first(words, completer.memory) if telling else words

    def remove_words(self, *words: str, user: str | None = None) -> None:
        """Never again learn these from `user`, or offer them to `user`. None means everyone."""
        for word in words:
            if split(word) != [word] or not is_offerable(key_of(word)):
                raise SaybackError(f"{word!r} is not one word. Give it as `sayback words` lists it.")
        self._store.add([Review(action="remove_word", reply=word, user=user) for word in words])

    def replies(self) -> list[IntentSummary]:
        """The response set by intent. It holds private wordings, so it is for the operator alone."""
        with self._follower.current() as replier:
            return reviewing.summarise(replier)

    def review(self, *reviews: Review) -> None:
        """Record decisions about replies. They take effect at once and survive training."""
        self.create()
        with self._follower.current() as replier:
            for review in reviews:
                reviewing.check(review, replier.catalogue)
        self._store.add(reviews)

    def tap_rates(self) -> TapRates:
        return tap_rates(self._store.feedback())

    def people(self, user: str, *, count: int = 10) -> list[tuple[str, float]]:
        """Who is nearest to `user`, judged only by what is public and what they took part in."""
        require("Finding the nearest people")
        user = self._lens().person(user)
        with self._follower.current() as replier:
            memory, vectors = replier.memory, replier.models.people
            if vectors is None:
                raise SaybackError("There is no social graph yet. Run `sayback train` first.")
            if memory.privacy.is_guest(user):  # The public graph comes from channels closed to them.
                vectors = PeopleVectors([], vectors.table[:0])
            # Those who have been forgotten stay in lists of members, but have no name.
            known = {person for person in memory.privacy.known_to(user) if memory.names.knows(person)}
            known |= memory.neighbours.of(user).keys()
            return nearest(
                user,
                vectors,
                memory.neighbours,
                among=known.__contains__,
                count=count,
                is_public=memory.privacy.is_open,
            )

    def generate(
        self,
        text: str,
        *,
        user: str | None = None,
        location: Location = (),
        beam: int = 200,
        max_tokens: int = 20,
        count: int = 5,
    ) -> list[tuple[str, float]]:
        """Soc2Seq's own best replies, with their log chances.

        These are not held to the privacy rule: show them to nobody but the operator.
        """
        require("Generating replies")
        user = self._lens().user(user)
        with self._follower.current() as replier:
            if (soc2seq := replier.models.soc2seq) is None:
                raise SaybackError(
                    "Soc2Seq is not trained here. Import more history and run `sayback train`."
                )
            persona = replier.memory.persona
            reading = soc2seq.read(prepare(text), persona(None), persona(user, location))
        return reading.generate(beam=beam, max_tokens=max_tokens, count=count)
