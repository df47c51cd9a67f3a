# FORWARD
from labelspace.modalities.decoding.images import ImagePreprocessing as ImagePreprocessing
from labelspace.modalities.decoding.images import prepare_images as prepare_images
