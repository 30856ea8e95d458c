"""The simulated text and people around each clip: speech, metadata, votes and viewers."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np

from vidtarget.intent.typology import REACHES

COLLECTED = date(2025, 6, 1)


class Subject(NamedTuple):
    words: Sequence[str]
    query: str
    category: str
    usual_intent: str
    female_share: float
    median_age: float


class Manner(NamedTuple):
    titles: Sequence[str]
    tags: Sequence[str]
    reasons: Sequence[str]
    reach: Sequence[float]
    """The probability of each of `REACHES`."""
    daily_views: float


SUBJECTS = {
    "cars": Subject(
        ("car", "engine", "road", "wheels", "driving", "brakes", "garage", "motorway"),
        "cars driving on a road",
        *("Autos & Vehicles", "promoting", 0.12, 38),
    ),
    "cooking": Subject(
        ("cooking", "egg", "pan", "recipe", "kitchen", "frying", "butter", "breakfast"),
        "cooking eggs in a frying pan",
        *("Howto & Style", "explaining", 0.68, 44),
    ),
    "makeup": Subject(
        ("makeup", "lipstick", "mascara", "beauty", "blush", "mirror", "shade", "skin"),
        "makeup with red lipsticks",
        *("Howto & Style", "communicating", 0.9, 21),
    ),
    "sailing": Subject(
        ("sailing", "boat", "waves", "harbour", "wind", "sea", "anchor", "island"),
        "a boat sailing on the sea",
        *("Travel & Events", "sharing", 0.4, 54),
    ),
    "soccer": Subject(
        ("soccer", "ball", "goal", "pitch", "striker", "penalty", "match", "referee"),
        "a soccer ball on the pitch",
        *("Sports", "entertaining", 0.2, 26),
    ),
    "video games": Subject(
        ("game", "arcade", "maze", "level", "joystick", "console", "score", "player"),
        "an arcade video game in a maze",
        *("Gaming", "entertaining", 0.14, 18),
    ),
}
MANNERS = {
    "explaining": Manner(
        ("How to get started: {}", "A beginner's guide to {}", "{} explained step by step"),
        ("tutorial", "howto", "lesson", "tips"),
        ("beginners keep asking how to learn this", "a short tutorial can teach the basics"),
        *((0.05, 0.25, 0.7), 60),
    ),
    "sharing": Manner(
        ("Our weekend of {}", "Holiday memories: {}", "A family day with {}"),
        ("family", "holiday", "memories", "trip"),
        ("my family wanted to remember the day", "our friends missed the holiday trip"),
        *((0.6, 0.3, 0.1), 3),
    ),
    "promoting": Manner(
        ("New {} range, out now", "{}: official trailer", "Spring sale on {}"),
        ("advert", "sale", "official", "product"),
        ("our shop is launching a new product", "customers should see the sale and buy"),
        *((0.02, 0.13, 0.85), 150),
    ),
    "communicating": Manner(
        ("My honest opinion on {}", "A message about {}", "Answering your comments: {}"),
        ("vlog", "opinion", "reply", "update"),
        ("subscribers deserve an answer from me", "I want my opinion heard in this debate"),
        *((0.15, 0.7, 0.15), 20),
    ),
    "entertaining": Manner(
        ("Funniest {} moments", "The {} show, episode two", "Epic {} fails"),
        ("funny", "comedy", "show", "episode"),
        ("it is funny and makes people laugh", "everyone enjoyed the comedy show"),
        *((0.05, 0.3, 0.65), 400),
    ),
}
_LINES = ("Look at the {} and the {}.", "Now the {}, then the {}.", "That {} suits the {}.")


def speech(concept: str, random: np.random.Generator) -> str:
    """A line said during a shot. As in broadcasts, it is often about something else."""
    topic = concept if random.random() < 0.7 else _pick(list(SUBJECTS), random)
    return _pick(_LINES, random).format(*random.choice(SUBJECTS[topic].words, 2, replace=False))


def intent_of(concept: str, random: np.random.Generator) -> str:
    return SUBJECTS[concept].usual_intent if random.random() < 0.5 else _pick(list(MANNERS), random)


def statement(intent: str, random: np.random.Generator) -> str:
    """An uploader's own reason, in the pattern that Kofler et al. searched for."""
    verb, which = _pick(("uploaded", "shared", "posted"), random), _pick(("this", "the"), random)
    return f"I {verb} {which} video because {_pick(MANNERS[intent].reasons, random)}."


def metadata(concept: str, intent: str, random: np.random.Generator) -> dict[str, Any]:
    """What a platform shows beside a video. Each text gives the intent away only at times."""

    def apparent() -> str:
        return intent if random.random() < 0.7 else _pick(list(MANNERS), random)

    subject, manner = SUBJECTS[concept], MANNERS[intent]
    title = _pick(MANNERS[apparent()].titles, random).format(_pick(subject.words, random))
    tags = [
        *random.choice(subject.words, 2, False),
        *random.choice(MANNERS[apparent()].tags, 2, False),
    ]
    reason = statement(apparent(), random) if random.random() < 0.6 else ""
    days = int(random.integers(20, 900))
    views = round(days * manner.daily_views * random.lognormal(0, 0.8))
    return {
        "title": title[0].upper() + title[1:],
        "tags": "|".join(tags),
        "description": f"{speech(concept, random)} {reason}".strip(),
        "category": subject.category,
        "published": COLLECTED - timedelta(days),
        "collected": COLLECTED,
        "views": views,
        "likes": round(views * random.uniform(0.01, 0.06)),
        "rating": round(float(np.clip(random.normal(3.6 + manner.reach[1], 0.4), 1, 5)), 2),
        "intent": intent,
        "reach": str(random.choice(REACHES, p=manner.reach)),
    }


def votes(intent: str, reach: str, random: np.random.Generator) -> Iterator[tuple[str, str]]:
    """Three raters' intent and reach. Two of them are always right, so a majority exists."""
    for careless in random.permutation([False, False, True]):
        yield (
            _pick(list(MANNERS), random) if careless and random.random() < 0.6 else intent,
            _pick(REACHES, random) if careless and random.random() < 0.6 else reach,
        )


def viewers(concept: str, random: np.random.Generator) -> Iterator[tuple[int, str]]:
    """The age and gender of 25 to 120 commenters."""
    subject = SUBJECTS[concept]
    female_share = np.clip(random.normal(subject.female_share, 0.07), 0.02, 0.98)
    median = subject.median_age * random.lognormal(0, 0.08)
    for age in np.clip(median * random.lognormal(0, 0.25, random.integers(25, 121)), 13, 95):
        yield int(age), "female" if random.random() < female_share else "male"


def _pick(choices: Sequence[str], random: np.random.Generator) -> str:
    return choices[int(random.integers(len(choices)))]
