"""Trace what a command listens on and connects to."""

import re


def tracer(trace):
    calls = ["-e", "trace=connect,listen,sendto,sendmmsg", "-e", "signal=none", "-s", "0"]
    return ["strace", "-f", "-qq", "--seccomp-bpf", "-yy", "-o", trace, *calls]


def assert_on_loopback_alone(trace):
    text = trace.read_text()
    reached = re.findall(r'inet_addr\("(.*?)"\)|AF_INET6, "(.*?)"', text)
    listening = re.findall(r"listen\(\d+<TCP(?:v6)?:\[(.*?):\d+\]>", text)
    assert reached
    assert len(listening) == len(re.findall(r"listen\(\d+<TCP", text)) > 0
    addresses = {address.strip("[]") for address in [*map("".join, reached), *listening]}
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
