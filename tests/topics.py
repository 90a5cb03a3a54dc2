"""An invented community whose channels each have a subject."""

import random
from datetime import timedelta

from chats import START

from sayback import Message

SUBJECTS = {
    "baking": "sourdough oven flour yeast crust dough loaf butter pastry starter proofing recipe baguette",
    "cycling": "bike chain gears saddle tyre brakes helmet pedals climb descent puncture wheel handlebar",
    "databases": "postgres index query table migration replica schema transaction vacuum join deadlock sql",
    "gardening": "tomatoes compost seedlings soil pruning roses mulch weeds greenhouse watering slugs beans",
}
_FRAMES = [
    "does anyone know why my {} and the {} go wrong after {}",
    "I swapped the {} for a better {} and now the {} is fine",
    "what do you all think about {} versus {} when it comes to {}",
    "spent the weekend on {} and {} and still no luck with {}",
]
PEOPLE = ["ana", "ben", "cho", "dev", "eli"]


def talk(channel, count, *, subject=None, start=0, public=True, people=PEOPLE, seed=0, **more):
    draw = random.Random(f"{channel}{start}{seed}")
    vocabulary = SUBJECTS[subject or channel].split()
    return [
        Message(
            id=f"{channel}-{start + n}",
            channel=channel,
            author=people[n % len(people)],
            text=draw.choice(_FRAMES).format(*draw.sample(vocabulary, 3)),
            time=START + timedelta(hours=start + n),
            public=public,
            **more,
        )
        for n in range(count)
    ]
