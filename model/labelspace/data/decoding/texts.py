# FORWARD
from labelspace.modalities.decoding.texts import prepare_texts as prepare_texts
