use crate::machine::{self, TrapFrame};
use crate::tickprof::{self, Context, Port};

tickprof::reserve_tables!(TABLES, 192 * 1024); // `tickprof embed` fills this in after each link
static mut BLOCK: [u8; 512 * 1024] = [0; 512 * 1024];

unsafe extern "C" fn write(bytes: *const core::ffi::c_char, count: usize) {
    machine::serial_write(unsafe { core::slice::from_raw_parts(bytes.cast(), count) });
}

pub fn setup() {
    let port = Port {
        memory: (&raw mut BLOCK).cast(),
        memory_size: 512 * 1024,
        write: Some(write),
        tick_hz: machine::TIMER_HZ,
        tsc_hz: unsafe { tickprof::prof_pit_measure_tsc() },
        ..Port::default()
    };
    unsafe { tickprof::prof_init(&port) };
    TABLES.load();
}

pub fn tick(frame: &TrapFrame) {
    let stack = machine::stack();
    let context = Context {
        rip: frame.rip,
        cs: frame.cs,
        rsp: frame.rsp,
        rbp: frame.rbp,
        stack_low: stack.start,
        stack_high: stack.end,
        task_name: c"main".as_ptr(),
        idle: machine::is_halted(),
        ..Context::default()
    };
    unsafe { tickprof::prof_tick(&context) };
}
