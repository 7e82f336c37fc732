"""Builds pprof files from stacks such as `root;caller;leaf`."""

from hang_assets.exports.ids import Ids
from hang_assets.sources.profilers.pprof.schema import LabelMessage, ProfileMessage

GO_HEAP = "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes"
GO_BLOCK = "contentions/count delay/nanoseconds"
APRIL_1 = 1_775_001_600 * 10**9


def pprof_message(types, samples, *, file="app.go", loaded_at=0, period_type="", **fields):
    """A sample is a stack, its values and, if it has any, a dict of labels."""
    strings, functions = Ids(first=0), Ids()
    strings[""]
    message = ProfileMessage(**fields)
    for pair in types.split():
        name, unit = pair.split("/")
        message.sample_type.add(type=strings[name], unit=strings[unit])
    if period_type:
        message.period_type.type, message.period_type.unit = (strings[text] for text in period_type.split("/"))
    if loaded_at:
        message.mapping.add(id=1, memory_start=loaded_at, filename=strings["[vdso]"])
    for stack, values, *labels in samples:
        ids = [functions[name] for name in reversed(stack.split(";")) if name]
        sample = message.sample.add(location_id=ids, value=values)
        for key, value in dict(*labels).items():
            content = {"num": value} if isinstance(value, int) else {"str": strings[value]}
            sample.label.append(LabelMessage(key=strings[key], **content).SerializeToString())
    for name, number in functions.items():
        message.function.add(id=number, name=strings[name], filename=strings[file])
        message.location.add(id=number).line.add(function_id=number, line=number)
    message.string_table.extend(text.encode() for text in strings)
    return message


def pprof(types, samples, **options):
    return pprof_message(types, samples, **options).SerializeToString()


def add_string(message, text):
    message.string_table.append(text.encode())
    return len(message.string_table) - 1
