//! Tickprof for a `no_std` kernel. It needs Rust 1.82, and works in editions 2021 and 2024.
//!
//! Put it beside the crate's root, as `mod tickprof;`, and link the object of `tickprof.c`.
//! The names are those of `tickprof.h`, which documents every field and call.

#![allow(dead_code, unused_macros, unused_imports)] // a kernel uses only some of it

use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_void};
use core::marker::PhantomData;
use core::mem::zeroed;

pub const ALL_CPUS: u32 = 0xFFFF_FFFF;
pub const MAX_DEPTH: u32 = 127;
pub const MAX_LINE: usize = 4096;
pub const REPORTS_WAITS: u32 = 1;
pub const REPORTS_LOCKS: u32 = 2;
pub const REPORTS_ALLOC: u32 = 4;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub i32);

impl Status {
    pub const OK: Self = Self(0);
    pub const ERROR_NOT_READY: Self = Self(-1);
    pub const ERROR_MEMORY: Self = Self(-2);
    pub const ERROR_CPU: Self = Self(-3);
    pub const ERROR_ARGUMENT: Self = Self(-4);
    pub const ERROR_BUSY: Self = Self(-5);
    pub const ERROR_NO_SAMPLES: Self = Self(-6);
    pub const ERROR_FORMAT: Self = Self(-7);
    pub const ERROR_STALE: Self = Self(-8);
    pub const ERROR_UNSUPPORTED: Self = Self(-9);
    pub const ERROR_NOT_FOUND: Self = Self(-10);
    pub const ERROR_CANCELLED: Self = Self(-11);
    pub const ERROR_FAILED: Self = Self(-12);

    /// For `?` and `expect`.
    pub fn result(self) -> Result<(), Self> {
        if self == Self::OK { Ok(()) } else { Err(self) }
    }
}

/// The library's own, and known only by its address.
pub enum Timer {}
/// Likewise.
pub enum CounterSource {}
/// Likewise.
pub enum SectionHooks {}

/// What the library asks of the kernel. Start from `Port::default()`.
#[repr(C)]
pub struct Port {
    pub memory: *mut c_void,
    pub memory_size: usize,
    pub write: Option<unsafe extern "C" fn(*const c_char, usize)>,
    pub tick_hz: u32,
    pub cpu_count: u32,
    pub current_cpu: Option<unsafe extern "C" fn() -> u32>,
    pub tsc_hz: u64,
    pub timer: *const Timer,
    pub counters: *const CounterSource,
    pub max_addresses: usize,
    pub color: bool,
    pub console_size: Option<unsafe extern "C" fn(*mut u32, *mut u32)>,
    pub write_export: Option<unsafe extern "C" fn(*const c_char, usize)>,
    pub cancelled: Option<unsafe extern "C" fn() -> bool>,
    pub sleep: Option<unsafe extern "C" fn(u32)>,
    pub cancel_by_any_key: Option<unsafe extern "C" fn(bool) -> bool>,
    pub start_periodic: Option<unsafe extern "C" fn(*const c_char, Callback, u32) -> bool>,
    pub stop_periodic: Option<unsafe extern "C" fn(Callback)>,
    pub lock: Option<unsafe extern "C" fn()>,
    pub unlock: Option<unsafe extern "C" fn()>,
    pub cpu_number_at_gs: u32,
    pub sections: *const SectionHooks,
    pub last_host_wait: Option<unsafe extern "C" fn() -> u64>,
    pub reports: u32,
    pub wake_all: Option<unsafe extern "C" fn()>,
    pub user_entry: Option<unsafe extern "C" fn(*mut UserRegisters) -> bool>,
    pub read_user: Option<unsafe extern "C" fn(u64, *mut u64) -> bool>,
    pub run_command: Option<unsafe extern "C" fn(*mut c_char) -> i32>,
}

/// Where a task's user code stands.
#[repr(C)]
pub struct UserRegisters {
    pub rip: u64,
    pub rsp: u64,
    pub rbp: u64,
}

pub type Callback = unsafe extern "C" fn();

/// The code that a tick interrupted. Start from `Context::default()`.
#[repr(C)]
pub struct Context {
    pub rip: u64,
    pub cs: u64,
    pub rsp: u64,
    pub rbp: u64,
    pub r10: u64,
    pub r11: u64,
    pub stack_low: u64,
    pub stack_high: u64,
    pub interrupt_stack_low: u64,
    pub interrupt_stack_high: u64,
    pub cpu: u32,
    pub task_id: u32,
    pub task_name: *const c_char,
    pub idle: bool,
    pub in_interrupt: bool,
    pub flags: u32,
}

// SAFETY, for both: zero is valid in every field, and means that the kernel does not have it.
impl Default for Port {
    fn default() -> Self {
        unsafe { zeroed() }
    }
}

impl Default for Context {
    fn default() -> Self {
        unsafe { zeroed() }
    }
}

/// One for each task. It must not move while a CPU runs it.
#[repr(C)]
pub struct Task {
    pub id: u32,
    pub name: *const c_char,
    pub idle: bool,
    private: [u64; 20],
    pub stack_low: u64,
    pub stack_high: u64,
}

// SAFETY: the name is only read, and the rest is the library's to guard.
unsafe impl Send for Task {}

impl Task {
    pub const fn new(id: u32, name: &'static CStr, idle: bool) -> Self {
        Self {
            id,
            name: name.as_ptr(),
            idle,
            private: [0; 20],
            stack_low: 0,
            stack_high: 0,
        }
    }
}

/// What `scope!` keeps of its section.
#[repr(C)]
pub struct Marker {
    name: *const c_char,
    key: u64,
}

unsafe extern "C" {
    pub fn prof_init(port: *const Port) -> Status;
    pub safe fn prof_exit() -> Status;
    pub safe fn prof_memory_needed(cpu_count: u32, addresses: usize) -> usize;
    pub fn prof_tick(context: *const Context) -> Status;

    pub safe fn prof_start(depth: u32, cpu: u32, rate_hz: u32) -> Status;
    pub safe fn prof_stop() -> Status;
    pub safe fn prof_is_sampling() -> bool;
    pub fn prof_command(line: *const c_char) -> Status;

    pub fn prof_load_embedded(array: *const c_void) -> Status;
    pub fn prof_load_multiboot2(info: *const c_void, physical_offset: u64) -> Status;
    pub fn prof_load_elf(name: *const c_char, elf: *const c_void, size: usize, bias: u64)
    -> Status;

    pub fn prof_task_switch(cpu: u32, task: *mut Task) -> Status;
    pub fn prof_task_end();
    pub fn prof_interrupt_begin(cpu: u32) -> Status;
    pub fn prof_interrupt_end(cpu: u32) -> Status;

    pub fn prof_task_switch_for(
        cpu: u32,
        task: *mut Task,
        why: *const c_char,
        at: *const Context,
    ) -> Status;
    pub fn prof_task_wake(task: *mut Task);
    pub fn prof_task_killed(task: *mut Task);
    pub fn prof_lock_wait_begin(lock: *const c_char, holder: *const c_char);
    pub safe fn prof_lock_wait_end();
    pub safe fn prof_allocated(bytes: u64, caller: *const c_void);
    pub fn prof_sample_add(kind: *const c_char, unit: *const c_char, count: u64);

    pub fn prof_pit_timer(ioapic: *mut c_void, pin: u32) -> *const Timer;
    pub fn prof_set_timer(timer: *const Timer) -> Status;
    pub fn prof_pit_measure_tsc() -> u64;
    pub fn prof_pit_claim(cpu: u32) -> bool;
    pub fn prof_hardware_counters() -> *const CounterSource;

    fn prof_section_begin(marker: *mut Marker);
    fn prof_section_end(marker: *mut Marker);
}

/// Runs the commands of one line, up to the first error, which it prints.
pub fn command(line: &CStr) -> Status {
    // SAFETY: the line ends in a zero, and is only read.
    unsafe { prof_command(line.as_ptr()) }
}

/// The array of `reserve_tables!`. The cell keeps the compiler from relying on what it holds.
#[repr(C, align(8))]
pub struct Tables<const BYTES: usize>(UnsafeCell<[u8; BYTES]>);

// SAFETY: it is never written once the kernel runs.
unsafe impl<const BYTES: usize> Sync for Tables<BYTES> {}

impl<const BYTES: usize> Tables<BYTES> {
    pub const fn empty() -> Self {
        let mut bytes = [0; BYTES];
        bytes[0] = 1; // or it would be in .bss, which the file does not hold
        Self(UnsafeCell::new(bytes))
    }

    /// Names the kernel's code, or prints why it cannot. Call it after `prof_init`.
    pub fn load(&'static self) -> Status {
        // SAFETY: the array stays in place, and the library checks what it holds.
        unsafe { prof_load_embedded(self.0.get().cast()) }
    }
}

/// `reserve_tables!(TABLES, 512 * 1024);` makes room for `tickprof embed`. Then `TABLES.load()`.
macro_rules! reserve_tables {
    ($name:ident, $bytes:expr) => {
        #[unsafe(export_name = "prof_embedded_tables")]
        static $name: $crate::tickprof::Tables<{ $bytes }> = $crate::tickprof::Tables::empty();
    };
}
pub(crate) use reserve_tables;

/// The place of one `scope!`.
pub struct Site(UnsafeCell<Marker>);

// SAFETY: only the library touches it, and its markers may run on all CPUs at once.
unsafe impl Sync for Site {}

impl Site {
    pub const fn new(name: &'static CStr) -> Self {
        let name = name.as_ptr();
        Self(UnsafeCell::new(Marker { name, key: 0 }))
    }

    #[inline(always)]
    pub fn enter(&'static self) -> Scope {
        // SAFETY: the marker and its name stay in place.
        unsafe { prof_section_begin(self.0.get()) };
        Scope(self, PhantomData)
    }
}

/// Ends its section when it is dropped, which must be on the task that began it.
#[must_use = "the section ends when this is dropped: write `let _scope = scope!(...)`"]
pub struct Scope(&'static Site, PhantomData<*const ()>);

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: as in `enter`.
        unsafe { prof_section_end(self.0.0.get()) };
    }
}

/// `let _scope = scope!(c"draw");` times the rest of the block as a section.
macro_rules! scope {
    ($name:literal) => {{
        static SITE: $crate::tickprof::Site = $crate::tickprof::Site::new($name);
        SITE.enter()
    }};
}
pub(crate) use scope;
