#!/usr/bin/env python3
"""Spends three quarters of its time under heavy and a quarter under light."""


def spin(steps):
    x = 1
    for _ in range(steps):
        x = (x * 31 + 7) % 1009


def heavy():
    spin(300000)


def light():
    spin(100000)


for _ in range(150):
    heavy()
    light()
print("done")
