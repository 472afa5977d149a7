"""The stated limits. Input past one of them is refused with a finding that names it."""

MIB = 1024 * 1024

FILE_BYTES = 64 * MIB
OUTPUT_BYTES = 1 * MIB
PAGE_BYTES = 16 * MIB
RECEIPT_BYTES = 1 * MIB
COMMAND_BYTES = 50_000
EFFECTS = 500
ENTRY_CHARACTERS = 100_000
YAML_DEPTH = 50
CALC_CHARACTERS = 1000
CALC_DIGITS = 1000
USUAL_SECONDS = 60
TIMEOUT_SECONDS = 86_400
CLONE_SECONDS = 600
REQUESTS_TO_A_HOST = 4


def in_mib(limit: int) -> str:
    return f"{limit // MIB} MiB"
