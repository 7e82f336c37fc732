"""The parts of profile.proto that we read and write. They are declared here, so that building needs no protoc."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from hang_assets.errors import UnreadableInputError

Message = Any

# Each field has its number and its type. Text is an index into the string table, which holds bytes because some
# writers put invalid UTF-8 in it. A sample's labels stay encoded, so that each distinct one is decoded only once.
_MESSAGES = {
    "ValueType": {"type": (1, "uint64"), "unit": (2, "uint64")},
    "Label": {"key": (1, "uint64"), "str": (2, "uint64"), "num": (3, "int64")},
    "Sample": {"location_id": (1, "repeated uint64"), "value": (2, "repeated int64"), "label": (3, "repeated bytes")},
    "Mapping": {
        "id": (1, "uint64"),
        "memory_start": (2, "uint64"),
        "file_offset": (4, "uint64"),
        "filename": (5, "uint64"),
        "build_id": (6, "uint64"),
        "has_functions": (7, "bool"),
    },
    "Line": {"function_id": (1, "uint64"), "line": (2, "int64"), "column": (3, "int64")},
    "Location": {
        "id": (1, "uint64"),
        "mapping_id": (2, "uint64"),
        "address": (3, "uint64"),
        "line": (4, "repeated Line"),
    },
    "Function": {"id": (1, "uint64"), "name": (2, "uint64"), "system_name": (3, "uint64"), "filename": (4, "uint64")},
    "Profile": {
        "sample_type": (1, "repeated ValueType"),
        "sample": (2, "repeated Sample"),
        "mapping": (3, "repeated Mapping"),
        "location": (4, "repeated Location"),
        "function": (5, "repeated Function"),
        "string_table": (6, "repeated bytes"),
        "time_nanos": (9, "int64"),
        "duration_nanos": (10, "int64"),
        "period_type": (11, "ValueType"),
        "period": (12, "int64"),
        "comment": (13, "repeated uint64"),
        "default_sample_type": (14, "uint64"),
    },
}

LOSS_COMMENT = "Lost: "
"""Our export keeps each of a profile's losses as a comment that starts like this."""


def damaged(cause: str) -> UnreadableInputError:
    return UnreadableInputError(f"the pprof file is cut off or damaged: {cause}")


def message_classes(messages: dict[str, dict[str, tuple[int, str]]], *names: str) -> list[type[Message]]:
    """Build the classes of some of these messages, which are declared as profile.proto's are above."""
    fields = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="profile.proto", syntax="proto3")
    for message_name, members in messages.items():
        message = file.message_type.add(name=message_name)
        for name, (number, declaration) in members.items():
            repeated, _, type_name = declaration.rpartition(" ")
            label = fields.LABEL_REPEATED if repeated else fields.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if type_name in messages:
                field.type, field.type_name = fields.TYPE_MESSAGE, f".{type_name}"
            else:
                field.type = getattr(fields, f"TYPE_{type_name.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


ProfileMessage, LabelMessage = message_classes(_MESSAGES, "Profile", "Label")
