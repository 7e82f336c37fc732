"""Recognise a pprof file, which has no magic number, without loading protobuf."""

import re

TEXT_FORM = re.compile(rb"heap profile: *\d+: |--- (contention|mutex):\r?\n|\w+ profile: total \d+\r?\n")
"""Go's `?debug=1` pages start like this."""

_NUMBER = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
_VALUE_TYPE = rb"[\x02-\x0c](?:\x08%s(?:\x10%s)?|\x10%s)" % (_NUMBER, _NUMBER, _NUMBER)
# Writers order the profile's fields as they like. Plain numbers may come first. The first field that has a length is
# then a sample type or the period's, the empty first string, or a sample, mapping, location or function.
_START = re.compile(
    rb"(?:[\x38\x40\x48\x50\x60\x68\x70\x78]%s){0,8}" % _NUMBER
    + rb"(?:[\x0a\x5a]%s[\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70\x78]" % _VALUE_TYPE
    + rb"|\x32\x00[\x0a\x12\x1a\x22\x2a\x32][^\x00]|[\x1a\x22\x2a]%s\x08|\x12%s[\x08\x0a\x10\x12])" % (_NUMBER, _NUMBER)
)
_CONTROL = re.compile(rb"[\x00-\x08\x10-\x12]")


def is_pprof(head: bytes) -> bool:
    start = _START.match(head)
    return bool((start and _CONTROL.search(start[0])) or TEXT_FORM.match(head))
