//! A kernel in Rust, which knows Tickprof only through tickprof.rs. profiler.rs is its whole port.

#![no_std]
#![no_main]

mod machine;
mod profiler;
#[path = "../../profiler/dist/tickprof.rs"]
mod tickprof;

use core::arch::asm;
use core::ffi::CStr;

/// Two instructions a turn.
#[inline(always)]
fn spin(turns: u64) {
    unsafe { asm!("2: dec {0}", "jnz 2b", inout(reg) turns => _, options(nomem, nostack)) };
}

#[unsafe(no_mangle)]
#[inline(never)]
fn shade() {
    spin(70_000);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn blend() {
    spin(30_000);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn split() {
    for _ in 0..1000 {
        {
            let _scope = tickprof::scope!(c"shading");
            shade();
        }
        blend();
    }
}

fn read_line(line: &mut [u8]) -> &CStr {
    line.fill(0);
    for place in line.iter_mut().rev().skip(1).rev() {
        match machine::serial_read() {
            b'\r' | b'\n' => break,
            byte => *place = byte,
        }
        machine::serial_write(&[*place]);
    }
    machine::serial_write(b"\n");
    CStr::from_bytes_until_nul(line).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn kernel_main() -> ! {
    // The precompiled `core` of a Linux target uses SSE.
    unsafe { asm!("mov {0}, cr4", "or {0}, 0x600", "mov cr4, {0}", out(reg) _) };
    profiler::setup();
    machine::start_timer();
    let mut line = [0; 80];
    loop {
        machine::serial_write(b"rust> ");
        match read_line(&mut line) {
            typed if typed == c"split" => split(),
            typed => _ = tickprof::command(typed),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn on_timer(frame: &machine::TrapFrame) -> &machine::TrapFrame {
    profiler::tick(frame);
    frame
}

#[unsafe(no_mangle)]
extern "C" fn on_fault() -> ! {
    machine::serial_write(b"\nFAULT\n");
    loop {
        unsafe { asm!("hlt") };
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    on_fault()
}

/// The precompiled `core` names it, though nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
