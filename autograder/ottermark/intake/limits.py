"""The most that one submission may hold. docs/submissions.md states each of these."""

from ottermark.archives import MB

FILE_BYTES = 100 * MB
TOTAL_BYTES = 200 * MB
FILES = 2_000
# Entries of a zip, with the clutter that is never unpacked, such as a virtual environment.
ZIP_ENTRIES = 50_000
ZIP_DEPTH = 3
# Notebooks and scripts, among which the one to grade is sought.
DOCUMENTS = 500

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
