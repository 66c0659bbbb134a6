//! Processors that have an instruction but are slow at it.

use std::arch::x86_64::__cpuid;
use std::sync::LazyLock;

/// Zen 3 and Zen 4 share this family number.
const ZEN_3_AND_4: u32 = 0x19;

/// It is asked for once, since a virtual machine has to ask its host.
static AMD_FAMILY: LazyLock<Option<u32>> =
    LazyLock::new(|| amd_family(__cpuid(0).ebx.to_le_bytes(), __cpuid(1).eax));

/// AMD's processors before Zen 3, and Hygon's, take hundreds of cycles over `pdep`.
pub(super) fn microcodes_pdep() -> bool {
    AMD_FAMILY.is_some_and(|family| family < ZEN_3_AND_4)
}

/// Zen 4 runs each 512-bit instruction as two halves.
pub(super) fn halves_wide_vectors() -> bool {
    *AMD_FAMILY == Some(ZEN_3_AND_4)
}

fn amd_family(vendor: [u8; 4], signature: u32) -> Option<u32> {
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    matches!(&vendor, b"Auth" | b"Hygo").then_some(family)
}

#[test]
fn amds_families_are_known() {
    let [zen_2, zen_3, zen_4, zen_5] = [0x0083_0f10, 0x00a0_0f11, 0x00a1_0f11, 0x00b0_0f21];
    let families = [zen_2, zen_3, zen_4, zen_5].map(|signature| amd_family(*b"Auth", signature));
    assert_eq!(families, [0x17, ZEN_3_AND_4, ZEN_3_AND_4, 0x1a].map(Some));
    let [dhyana, skylake] = [0x0090_0f01, 0x0005_0654];
    assert_eq!([amd_family(*b"Hygo", dhyana), amd_family(*b"Genu", skylake)], [Some(0x18), None]);
}
