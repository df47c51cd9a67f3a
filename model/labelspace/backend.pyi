# The names that the service may use. To offer another, add a line.
# ruff: noqa: I001

# What the user states
from labelspace.config.declarations import Declarations as Declarations, Declared as Declared
from labelspace.config.documents import (
    Document as Document,
    Text as Text,
    load_yaml as load_yaml,
    validate as validate,
)
from labelspace.config.project import (
    DatasetSpec as DatasetSpec,
    Name as Name,
    Project as Project,
    load_project as load_project,
)
from labelspace.config.reader_options import ReaderOptions as ReaderOptions
from labelspace.limits import current_limits as current_limits

# Reading and keeping datasets
from labelspace.data.batch import Batch as Batch
from labelspace.data.columns import match_column as match_column
from labelspace.data.dataset import Dataset as Dataset, open_dataset as open_dataset
from labelspace.data.formats.writing import (
    OUTPUT_SUFFIXES as OUTPUT_SUFFIXES,
    RowWriter as RowWriter,
    check_output as check_output,
)
from labelspace.data.inspect.contact_sheet import write_contact_sheet as write_contact_sheet
from labelspace.data.inspect.first_project import write_project as write_project
from labelspace.data.inspect.inspection import (
    Inspection as Inspection,
    inspect_dataset as inspect_dataset,
)
from labelspace.data.stored_copy import (
    is_current as is_current,
    load_dataset as load_dataset,
    save_dataset as save_dataset,
)
from labelspace.data.table import Rejected as Rejected
from labelspace.packing import FILE_OPTIONS as FILE_OPTIONS, pack_dataset as pack_dataset
from labelspace.synthetic.heads import generate_heads as generate_heads
from labelspace.synthetic.sprites import generate_sprites as generate_sprites

# Kinds of sample
from labelspace.modalities import (
    MODALITIES as MODALITIES,
    ModalityName as ModalityName,
    modality_named as modality_named,
    modality_of_file as modality_of_file,
)
from labelspace.modalities.base import from_base64 as from_base64
from labelspace.modalities.image import Images as Images
from labelspace.modalities.inputs import Inputs as Inputs
from labelspace.modalities.text import Texts as Texts
from labelspace.modalities.vector import Vectors as Vectors

# Fitting. Only this loads torch
from labelspace.training.fitting import fit_space as fit_space

# A fitted space
from labelspace.api import Space as Space
from labelspace.report import write_report as write_report
from labelspace.space.decoding import decode as decode, traverse as traverse
from labelspace.space.integrity import check_files as check_files
from labelspace.space.labels.gaussians import Prior as Prior
from labelspace.space.loaded import FrozenSpace as FrozenSpace
from labelspace.space.manifest import (
    Addition as Addition,
    Calibration as Calibration,
    FILES as FILES,
    Grade as Grade,
    MANIFEST_FILE as MANIFEST_FILE,
    Manifest as Manifest,
    Method as Method,
    Review as Review,
    Taxonomy as Taxonomy,
)
from labelspace.space.runtime.graphs import usable_cores as usable_cores

# Translating, relabelling and merging
from labelspace.outputs.merged import chosen_members as chosen_members, write_merge as write_merge
from labelspace.outputs.options import MergeOptions as MergeOptions, merge_options as merge_options
from labelspace.space.rows.merging import Member as Member, MergeManifest as MergeManifest
from labelspace.space.rows.relabelling import (
    BATCH_ROWS as BATCH_ROWS,
    RelabelSummary as RelabelSummary,
    Relabelled as Relabelled,
    Relabeller as Relabeller,
    write_relabelled as write_relabelled,
)
from labelspace.space.translate.crosswalk import Crosswalk as Crosswalk, crosswalk as crosswalk
from labelspace.space.translate.relations import Relation as Relation
from labelspace.space.translate.rules import (
    PLAUSIBLE as PLAUSIBLE,
    Rules as Rules,
    has_own_checksum as has_own_checksum,
    load_rules as load_rules,
    parse_rules as parse_rules,
    rules_text as rules_text,
    with_checksum as with_checksum,
)
from labelspace.space.translate.sssom import is_sssom as is_sssom, sssom_text as sssom_text
from labelspace.space.translate.union import union_of as union_of

# Adding to a space, reviewing it and editing it
from labelspace.space.edits.comparison import (
    ChangedCounterpart as ChangedCounterpart,
    ChangedLabels as ChangedLabels,
    ChangedRows as ChangedRows,
    changed_counterparts as changed_counterparts,
    changed_labels as changed_labels,
    changed_rows as changed_rows,
    shared_target as shared_target,
)
from labelspace.space.edits.edited_space import (
    EDITS_FILE as EDITS_FILE,
    EditedSpace as EditedSpace,
    Edits as Edits,
)
from labelspace.space.edits.stored_rules import (
    StoredRule as StoredRule,
    by_target as by_target,
    checked_rule as checked_rule,
    in_force as in_force,
    with_stored as with_stored,
)
from labelspace.space.edits.taxonomies import (
    Edit as Edit,
    Entry as Entry,
    edited as edited,
    removal as removal,
    renaming as renaming,
    require_registered as require_registered,
)
from labelspace.space.extend.calibration import calibrate as calibrate
from labelspace.space.extend.placing import (
    declared_of as declared_of,
    is_unverified as is_unverified,
    place_taxonomy as place_taxonomy,
)
from labelspace.space.review.applying import (
    apply_answers as apply_answers,
    as_replies as as_replies,
)
from labelspace.space.review.choosing import choose as choose
from labelspace.space.review.sheet import (
    NO_LABEL as NO_LABEL,
    Reply as Reply,
    SCHEMA as SCHEMA,
    read_sheet as read_sheet,
)

# Writing files safely, and showing progress
from labelspace.folders import (
    new_folder as new_folder,
    whole_file as whole_file,
    write_whole as write_whole,
)
from labelspace.overwriting import (
    check_relabelling as check_relabelling,
    check_replaceable as check_replaceable,
    reads as reads,
    refusal as refusal,
    with_companions as with_companions,
)
from labelspace.progress import Progress as Progress, progress_bar as progress_bar, silent as silent
