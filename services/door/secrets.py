"""Secrets are taken out before anything is hashed or stored, for the log is kept for ever."""

import re

REDACTED = "[REDACTED]"

_NAME = r"(?:passw(?:or)?d|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|account[_-]?key)"
SECRET_FIELD = re.compile(rf"(?i){_NAME}$|^authorization$|^cookie$")

# A pattern runs only on text that holds one of its lower-case cues. Its first group, if any, is kept.
_DETECTORS = [
    (cues, re.compile(pattern))
    for cues, pattern in [
        (
            ("private key",),
            (
                r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:.*?-----END [A-Z ]{0,40}-----"
                r"|[\w+/=\s\\]*)"
            ),
        ),
        (("sk-",), r"\bsk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}"),
        (("k_live_", "k_test_", "whsec_"), r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b(?:gh[pousr]|github_pat)_\w{20,}"),
        (("glpat-", "xox", "pypi-"), r"\b(?:glpat-|xox[abeprs]-|pypi-AgE)[\w-]{10,}"),
        (("npm_", "hf_"), r"\b(?:npm|hf)_[A-Za-z\d]{30,}"),
        (("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z\d]{16}\b"),
        (("aiza",), r"\bAIza[\w-]{30,}"),
        (("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
        (("hooks.slack.com",), r"(hooks\.slack\.com/services/)[\w/]{20,}"),
        (("://",), r"(://[^\s:/@]{0,100}:)(?![$%{<*])[^\s/\"']{1,200}(?=@)"),
        (("bearer ",), r"(?i)(\bbearer )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{12,}"),
        (("authorization",), r"(?i)(authorization[\"']?\s?[:=]\s?[\"']?(?:basic|token|bearer) )[\w.~+/=-]{8,}"),
        (
            ("passw", "secret", "token", "key"),
            # A quoted literal, or a bare value with a digit in it. `token = read_token()` is code, and stays.
            rf"(?i)({_NAME}(?:[_-]key)?[\"']?(?: ?[:=] ?| is )[\"']?)(?![$%{{<\[])"
            r"(?:(?<=[\"'])[^\s\"']{6,200}+(?=[\"'])|(?=[\w+/.!@#%^*~-]{0,80}\d)[\w+/=.!@#%^*~-]{6,}+(?![(\[]))",
        ),
    ]
]


def redact(text: str) -> str:
    if len(text) < 10:
        return text
    lowered = text.lower()
    for cues, pattern in _DETECTORS:
        for cue in cues:
            if cue in lowered:
                text = pattern.sub(rf"\1{REDACTED}" if pattern.groups else REDACTED, text)
                break
    return text
