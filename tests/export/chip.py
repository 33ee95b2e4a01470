"""Building C for the ATmega328P with gcc-avr, and running it in simavr."""

import re
import subprocess
from dataclasses import dataclass

import numpy as np

from export.host import run
from quick import need

# The Arduino IDE's optimisation flags.
AVR = ["-mmcu=atmega328p", "-Os", "-flto", "-ffunction-sections", "-fdata-sections"]
AVR += ["-Wl,--gc-sections"]
AVR_C, AVR_CPP = ["avr-gcc", "-std=c99", "-x", "c"], ["avr-g++", "-std=c++11", "-x", "c++"]
_FLASH_FOR_ROWS = 16_000

_CLASSIFY = """
{include}
#include <math.h>
#include <stdint.h>
static {type} x[{width}];
static __attribute__((noinline)) int classify(void) {{
    __asm__ volatile("" : : "r"(x) : "memory"); /* x is not known to the compiler */
    return {call};
}}
"""

_BARE = """
volatile int answer;
int main(void) { for (;;) answer = classify(); }
"""

# Prints each row's class, cycles and bytes of stack. The stack is painted before a first call, and
# Timer 1 counts cycles through a second one.
_MEASURE = r"""
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <stdlib.h>
static const uint8_t rows[] PROGMEM = {ROWS};
extern uint8_t __heap_start;
static volatile uint16_t laps;
ISR(TIMER1_OVF_vect) { ++laps; }
static void put(char c) { while (!(UCSR0A & _BV(UDRE0))) {} UDR0 = c; }
static void print(long number, char after) {
    char text[12];
    for (char *c = ltoa(number, text, 10); *c; ++c) put(*c);
    put(after);
}
int main(void) {
    UCSR0B = _BV(TXEN0);
    TIMSK1 = _BV(TOIE1);
    for (const uint8_t *row = rows; row != rows + sizeof rows; row += sizeof x) {
        memcpy_P(x, row, sizeof x);
        volatile uint8_t *top = (uint8_t *)SP, *deepest;
        for (deepest = top; deepest > &__heap_start; --deepest) *deepest = 0xa5;
        const int answer = classify();
        for (++deepest; *deepest == 0xa5; ++deepest) {}
        laps = TCNT1 = 0;
        sei();
        TCCR1B = 1;
        classify();
        const uint16_t ticks = TCNT1;
        cli();
        TCCR1B = 0;
        put('<');
        print(answer, ' ');
        print(65536L * laps + ticks, ' ');
        print(top - deepest + 1, '>');
        put('\n');
    }
    put(' ');
    sleep_enable();
    sleep_cpu(); /* with interrupts off, this ends the simulation */
}
"""


@dataclass
class OnChip:
    """What a call adds to a program that already has its array x. RAM is static + stack."""

    classes: np.ndarray
    flash: int
    static_ram: int
    stack: int
    cycles: float

    @property
    def ram(self):
        return self.static_ram + self.stack


def compile_for_chip(source, path, compiler=AVR_C, flags=()):
    path.write_text(source, encoding="utf-8")
    run([*compiler, *AVR, *flags, path, "-o", path.with_suffix(".elf"), "-lm"])
    return path.with_suffix(".elf")


def simulate(program):
    """What the program sends over its serial port."""
    need("simavr")
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", program]
    done = subprocess.run(command, capture_output=True, timeout=120, check=True)
    return re.sub(r"\x1b\[\d+m", "", (done.stdout + done.stderr).decode())


def run_on_chip(header, call, x, compiler=AVR_C, flags=()):
    """Evaluates the C expression `call` for each row of int16 or float32 in x."""

    def build(main, include=f'#include "{header.name}"', call=call):
        kind = "int16_t" if x.dtype == np.int16 else "float"
        source = _CLASSIFY.format(include=include, type=kind, width=x.shape[1], call=call) + main
        return compile_for_chip(source, header.with_name("chip.c"), compiler, flags)

    text, data, bss = _sections(build(_BARE)) - _sections(build(_BARE, "", "0"))
    printed = ""
    for part in np.array_split(x, 1 + x.nbytes // _FLASH_FOR_ROWS):
        printed += simulate(build(_MEASURE.replace("ROWS", ",".join(map(str, part.tobytes())))))
    answers = np.array(re.findall(r"<(-?\d+) (\d+) (\d+)>", printed), dtype=int)
    assert len(answers) == len(x), printed
    classes, cycles, stack = answers.T
    return OnChip(classes, text + data, data + bss, stack.max(), cycles.mean())


def _sections(program):
    return np.array(run(["avr-size", program]).splitlines()[1].split()[:3], dtype=int)
