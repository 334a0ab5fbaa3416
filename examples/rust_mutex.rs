//! Rust's own mutex, for rust_mutex.h. A thread's context keeps its guard.
use std::mem::{align_of, size_of, MaybeUninit};
use std::sync::{Mutex, MutexGuard};

type Context = MaybeUninit<MutexGuard<'static, ()>>;

const _: () = assert!(size_of::<Mutex<()>>() <= 16 && align_of::<Mutex<()>>() <= 8 && size_of::<Context>() <= 16);

#[no_mangle]
pub extern "C" fn rust_mutex_init(lock: &mut MaybeUninit<Mutex<()>>) {
    lock.write(Mutex::new(()));
}

#[no_mangle]
pub unsafe extern "C" fn rust_mutex_drop(lock: *mut Mutex<()>) {
    lock.drop_in_place();
}

#[no_mangle]
pub extern "C" fn rust_mutex_lock(lock: &'static Mutex<()>, context: &mut Context) {
    context.write(lock.lock().unwrap());
}

#[no_mangle]
pub unsafe extern "C" fn rust_mutex_unlock(context: &mut Context) {
    context.assume_init_drop();
}
