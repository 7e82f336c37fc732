"""Profiles of a few frames, read by the real readers and processed as the pipeline would."""

import io
import json

from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.sources.profilers import read_profile
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.rules import load_rules

RULES = load_rules("profiles")


def call(name, url, line=1, column=1):
    """A V8 call frame. Its line and column count from 1 here."""
    return {"functionName": name, "url": url, "lineNumber": line - 1, "columnNumber": column - 1}


def profile_bytes(*stacks):
    """Stacks are lists, root first: of texts for folded stacks, or else of V8 call frames. Each outweighs the last."""
    if isinstance(stacks[0][0], str):
        return "".join(f"{';'.join(stack)} {10 + n}\n" for n, stack in enumerate(stacks)).encode()
    nodes, leaves = [{"id": 1, "callFrame": call("(root)", ""), "children": []}], []
    for stack in stacks:
        parent = nodes[0]
        for frame in stack:
            nodes.append({"id": len(nodes) + 1, "callFrame": {"scriptId": "7"} | frame, "children": []})
            parent["children"].append(len(nodes))
            parent = nodes[-1]
        leaves.append(len(nodes))
    samples = [leaf for n, leaf in enumerate(leaves) for _ in range(2 * n + 2)]
    times = {"startTime": 0, "endTime": 1000 * len(samples), "timeDeltas": [1000] * len(samples)}
    return json.dumps({"nodes": nodes, "samples": samples} | times).encode()


def processed(*stacks, rules=RULES, stores=None):
    return process_profiles([read_profile(io.BytesIO(profile_bytes(*stacks)))], rules, stores)


def named_stacks(*stacks, **options):
    """List the names of each stack's frames, in the order given."""
    profile = processed(*stacks, **options)
    spelled = profile.functions.spell(profile.signatures.take(profile.hangs.sort_by("weight")["signature"].to_numpy()))
    return [[hotspot_name(name) for name, _ in stack] for stack in spelled]
