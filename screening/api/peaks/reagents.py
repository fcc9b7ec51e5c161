"""The reagents that a lake has predictions for. In `cims`, each compound has a line for each, always in one order."""

from typing import NamedTuple

import numpy as np

from screening.api.library import Library
from screening.cims.adducts import REAGENT_IONS
from screening.cims.peaks.channels import Channel
from screening.errors import ScreeningError
from screening.lake.reader import Reader


class StoredReagent(NamedTuple):
    place: int  # among a compound's lines
    basis: str
    has_p_detect: bool
    channel: Channel | None  # None if the model does not say which ion forms


def reagents_of(library: Library) -> dict[str, StoredReagent]:
    return library.kept(_read)


def stored_reagents(libraries: list[Library]) -> dict[str, Channel | None]:
    """Those of all the lakes, and the ion that each forms."""
    channels: dict[str, Channel | None] = {}
    for library in libraries:
        for name, reagent in reagents_of(library).items():
            if channels.setdefault(name, reagent.channel) != reagent.channel:
                raise ScreeningError(f"The lakes' models form different ions with {name}: look them up one by one.")
    return channels


def _read(reader: Reader) -> dict[str, StoredReagent]:
    for partition in reader.catalog.committed.get("cims", ()):
        if len(stored := reader.table("cims", partition, ["reagent", "ion", "basis", "p_detect"])):
            reagents, formed = {}, stored.select(["row", "reagent", "ion"]).drop_null()
            with_ion = formed["reagent"].to_pylist()
            for place, line in enumerate(stored[: len(stored["reagent"].unique())].to_pylist()):
                name, channel = line["reagent"], None
                if name in with_ion:
                    (first,) = formed.slice(with_ion.index(name), 1).to_pylist()
                    molecule = reader.table("compounds", partition, ["formula"], np.array([first["row"]]))
                    channel = Channel.between(molecule["formula"][0].as_py(), first["ion"])
                elif name in REAGENT_IONS and not line["basis"].startswith("trained"):
                    # No compound here could form it: none has a hydrogen for O2- to take, say.
                    channel = Channel.of(REAGENT_IONS[name])
                reagents[name] = StoredReagent(place, line["basis"], line["p_detect"] is not None, channel)
            return reagents
    return {}
