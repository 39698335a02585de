//! A feature is there if the build's flags say so. Nothing asks the CPU, or the host.

#![no_std]

#[macro_export]
macro_rules! new {
    ($name:ident, $($feature:tt),+ $(,)?) => {
        #[allow(dead_code)]
        mod $name {
            #[derive(Clone, Copy, Debug)]
            pub struct InitToken;

            impl InitToken {
                pub fn init() -> Self {
                    Self
                }

                pub fn init_get() -> (Self, bool) {
                    init_get()
                }

                #[inline(always)]
                pub fn get(&self) -> bool {
                    get()
                }
            }

            pub fn init() -> InitToken {
                InitToken
            }

            pub fn init_get() -> (InitToken, bool) {
                (InitToken, get())
            }

            #[inline(always)]
            pub fn get() -> bool {
                cfg!(all($(target_feature = $feature),+))
            }
        }
    };
}
