"""Finds Intel's NPU compiler and runs it, with no NPU. This needs only the standard library.

OpenVINO's Windows wheels hold the compiler and its Linux wheels do not. Where the installed OpenVINO lacks
it, the Windows wheel is downloaded once and run under Wine.
"""
