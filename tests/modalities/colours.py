"""A toy modality, whole: colours written as #rrggbb. Run as a module, it is the command line."""

import re

import numpy as np

from labelspace.formats.columns import texts
from labelspace.modalities import Modality, register
from labelspace.modalities.base import Prepared
from labelspace.modalities.inputs import Inputs
from labelspace.modalities.readers import Reader, Samples


class Column(Reader):
    def __init__(self, name):
        self.name = name

    def read(self, chunk):
        cells = texts(chunk.table, self.name)
        yield Samples(cells, cells, {})


class Colours(Modality):
    name = noun = "colour"

    def reader(self, part):
        return Column(part.sample[0])

    def survey(self, datasets, backbone):
        return Inputs(modality=self.name, preprocessing={"white": 255})

    def front(self, inputs, embedder):
        def prepare(samples, cache):
            values, problems = np.zeros((len(samples), 3), np.float32), {}
            for at, sample in enumerate(samples):
                if re.fullmatch("#[0-9a-f]{6}", str(sample)):
                    values[at] = list(bytes.fromhex(sample[1:]))
                else:
                    problems[at] = "it is not written as #rrggbb"
            return Prepared(values / inputs.preprocessing["white"], problems)

        return prepare

    def example(self, inputs):
        return "#000000"


if __name__ == "__main__":
    from labelspace_service.cli.main import main

    register(Colours())
    main()
