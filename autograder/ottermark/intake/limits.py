"""The most that one submission may hold. docs/submissions.md states each of these."""

from ottermark.archives import MB

FILE_BYTES = 100 * MB
# This holds for the files that are searched for the work, and again for those put beside it.
TOTAL_BYTES = 200 * MB
FILES = 2_000
# Zips that are too large to hold in memory are copied to the disk, up to this much in all.
ZIP_IN_MEMORY_BYTES = 20 * MB
ZIP_BYTES = 1_000 * MB
ZIPS = 100
# Entries of a zip, with the clutter that is never unpacked, such as a virtual environment.
ZIP_ENTRIES = 50_000
ZIP_DEPTH = 3
# Notebooks and scripts, among which the one to grade is sought.
DOCUMENTS = 500

# A larger notebook is put in the working folder with its saved outputs cut to this many
# characters in a text, and this many items in a list.
WHOLE_NOTEBOOK_BYTES = 2 * MB
SHORT_OUTPUT = 1_000

SCRIPT_BYTES = 10 * MB
CELLS = 10_000
LINES = 200_000
JSON_VALUES = 5_000_000
JSON_DEPTH = 200

# What is kept of one written answer. More than this is left out, and the answer says so.
ANSWER_CHARACTERS = 100_000
OUTPUT_CHARACTERS = 20_000
ANSWER_IMAGES = 20
ANSWER_IMAGE_BYTES = 10 * MB

# What the gradebook keeps of one submission: its files, and the plots of its autograded questions.
KEPT_FILES = 20
KEPT_BYTES = 20 * MB
KEPT_IMAGE_BYTES = 3 * MB
# And of each autograded question.
KEPT_CODE_CHARACTERS = 20_000
KEPT_OUTPUT_CHARACTERS = 5_000
