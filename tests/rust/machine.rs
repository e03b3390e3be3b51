//! The serial port and the timer, under the second kernel's boot sector and entry.asm.

use core::arch::asm;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const TIMER_HZ: u32 = 100;
const TIMER_VECTOR: usize = 32;
const STACK_SIZE: usize = 4096;
const COM1: u16 = 0x3F8;

#[repr(C)]
pub struct TrapFrame {
    pub rbp: u64,
    others: [u64; 14],
    pub rip: u64,
    pub cs: u64,
    rflags: u64,
    pub rsp: u64,
}

#[repr(align(16))]
struct Stack {
    _bytes: [u8; STACK_SIZE],
}

#[unsafe(export_name = "shell_stack")]
static mut STACK: Stack = Stack {
    _bytes: [0; STACK_SIZE],
};

static HALTED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn timer_entry();
    fn fault_entry();
}

pub fn stack() -> Range<u64> {
    let low = &raw const STACK as u64;
    low..low + STACK_SIZE as u64
}

fn out8(port: u16, value: u8) {
    unsafe { asm!("out dx, al", in("dx") port, in("al") value, options(nomem, nostack)) };
}

fn in8(port: u16) -> u8 {
    let value;
    unsafe { asm!("in al, dx", in("dx") port, out("al") value, options(nomem, nostack)) };
    value
}

pub fn serial_write(bytes: &[u8]) {
    for &byte in bytes {
        if byte == b'\n' {
            serial_write(b"\r");
        }
        while in8(COM1 + 5) & 0x20 == 0 {}
        out8(COM1, byte);
    }
}

pub fn serial_read() -> u8 {
    while in8(COM1 + 5) & 1 == 0 {
        HALTED.store(true, Relaxed);
        unsafe { asm!("hlt") };
        HALTED.store(false, Relaxed);
    }
    in8(COM1)
}

pub fn is_halted() -> bool {
    HALTED.load(Relaxed)
}

pub fn start_timer() {
    static mut IDT: [[u64; 2]; TIMER_VECTOR + 1] = [[0; 2]; TIMER_VECTOR + 1];
    let idt = &raw mut IDT;
    for (vector, gate) in unsafe { &mut *idt }.iter_mut().enumerate() {
        let entry = [fault_entry, timer_entry][usize::from(vector == TIMER_VECTOR)] as usize as u64;
        let low = (entry & 0xFFFF) | (0x08 << 16) | (0x8E00 << 32) | (entry >> 16 << 48);
        *gate = [low, entry >> 32];
    }
    let limit = 16 * (TIMER_VECTOR as u64 + 1) - 1;
    let pointer = [limit << 48, idt as u64];
    unsafe { asm!("lidt [{} + 6]", in(reg) &pointer) };

    let [low, high] = ((1_193_182 / TIMER_HZ) as u16).to_le_bytes();
    out8(0x20, 0x11);
    for word in [TIMER_VECTOR as u8, 4, 3, 0xFE] {
        out8(0x21, word); // the PIC, with no need of an EOI, and only the timer unmasked
    }
    out8(0x43, 0x34);
    out8(0x40, low);
    out8(0x40, high);
    unsafe { asm!("sti") };
}
