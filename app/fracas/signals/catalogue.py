"""Every signal, with its settings."""

from fracas.signals.colours import Colours
from fracas.signals.embedding import Embedding
from fracas.signals.flow_changes import FlowChanges
from fracas.signals.key_frame_motion import KeyFrameMotion
from fracas.signals.object_motion import ObjectMotion
from fracas.signals.orientations import Orientations
from fracas.signals.section import Section
from fracas.signals.spectrum import Spectrum


class Catalogue(Section):
    """A recipe's `signals`. Each field has its signal's name."""

    spectrum: Spectrum = Spectrum()
    embedding: Embedding = Embedding()
    key_frame_motion: KeyFrameMotion = KeyFrameMotion()
    object_motion: ObjectMotion = ObjectMotion()
    flow_changes: FlowChanges = FlowChanges()
    orientations: Orientations = Orientations()
    colours: Colours = Colours()
