"""The types of the settings that say where a run is tracked."""

from typing import Annotated

from pydantic import Field

from recsys.settings.kinds import Section, Text


class TrackingSettings(Section):
    uri: Text | None
    experiment: Annotated[Text, Field(min_length=1, max_length=250)]
