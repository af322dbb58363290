#ifndef WARPTUNE_SAME_TEXT
namespace warptune_macros {
// Of a text without its spaces. The long names are out of the way of any macros.
struct warptune_Digest {
    unsigned long long warptune_value, warptune_scale;
};
constexpr warptune_Digest warptune_join(warptune_Digest warptune_left, warptune_Digest warptune_right) {
    return {warptune_left.warptune_value * warptune_right.warptune_scale + warptune_right.warptune_value,
            warptune_left.warptune_scale * warptune_right.warptune_scale};
}
constexpr warptune_Digest warptune_digest(const char* warptune_text, size_t warptune_size) {
    return warptune_size > 1       ? warptune_join(warptune_digest(warptune_text, warptune_size / 2),
                                                   warptune_digest(warptune_text + warptune_size / 2,
                                                                   warptune_size - warptune_size / 2))
           : *warptune_text == ' ' ? warptune_Digest{0, 1}
                                   : warptune_Digest{static_cast<unsigned char>(*warptune_text), 1000003};
}
}  // namespace warptune_macros
#define WARPTUNE_DIGEST(...) \
    warptune_macros::warptune_digest(#__VA_ARGS__, sizeof(#__VA_ARGS__)).warptune_value
#define WARPTUNE_SAME_TEXT(now, tuned) (WARPTUNE_DIGEST(now) == WARPTUNE_DIGEST(tuned))
#endif
