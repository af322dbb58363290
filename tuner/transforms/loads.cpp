// Reads a buffer with a cache hint, through a texture, or from a copy in shared memory. That is legal where
// the PTX proves that it is only read, and where the launcher finds that nothing written overlaps it.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/transforms/shared_alignment.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"
#include "tuner/variant/loads.hpp"

namespace warptune {
namespace {

using Reach = KnownPointer::Reach;

constexpr std::int64_t largest_shared_table_bytes = 16 << 10;

class ChooseLoads final : public Transform {
public:
    explicit ChooseLoads(KnownKernel& kernel) : kernel_(kernel), why_no_copy_(why_shared_stays(kernel)) {}

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (KnownPointer& pointer : kernel_.pointers) {
            if (pointer.reach == Reach::none) continue;
            // A hint also reaches the reads that are not of elements.
            all.push_back({[&](VariantDraft& draft) {
                               if (pointer.reach == Reach::parameter || pointer.reach == Reach::values)
                                   use_hint(pointer, "ldg", draft);
                               if (pointer.reach == Reach::elements) try_both(pointer, draft);
                           },
                           [&] { return back_off(pointer); }});
        }
        return all;
    }

    void offer(Offer& offer) const override {
        for (const KnownPointer& pointer : kernel_.pointers) {
            const Buffer& buffer = pointer.buffer;
            const auto allows = [&](std::string_view what, const std::string& why_not) {
                return offer.allows(fmt::format("{} for '{}'", what, buffer.name), why_not);
            };
            if (!allows("loads, __restrict__ and transposing", pointer.why_not_read_only) ||
                !allows("loads and transposing", offer.users.relaid_buffers.contains(buffer.name)
                                                     ? "it has a layout of its own"
                                                 : pointer.reach == Reach::none ? pointer.why_not_indexed
                                                                                : ""))
                continue;
            // The rest of access.cuh's are for data that changes, or are what `ldg` does already.
            std::vector<Value> loads;
            for (const std::string& load : load_strategies(kernel_.target.arch, kernel_.compiler.version))
                if (load != "ca" && load != "lu" && load != "cv") loads.emplace_back(load);
            // Textures and shared copies begin at the pointer, and the kernel may read before it.
            const bool by_index =
                allows("textures", buffer.lead_bytes == 0 ? "" : "it points into the middle of its memory") &&
                allows("textures and transposing", pointer.reach == Reach::values
                                                       ? "its reads are not of whole elements, by their index"
                                                       : "");
            if (!by_index) std::erase(loads, Value("texture"));
            const std::int64_t size_bytes =
                length(buffer, kernel_.call.sizes) * static_cast<std::int64_t>(buffer.element.size_bytes);
            if (by_index && size_bytes <= largest_shared_table_bytes && allows("a shared copy", why_no_copy_))
                loads.emplace_back("shared");
            offer.add(knob::load(buffer.name), loads);
        }
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        for (const KnownPointer& pointer : kernel_.pointers) {
            const std::string load = chosen(values, knob::load(pointer.buffer.name), "plain").as_string();
            const bool by_index = load == "texture" || load == "shared";
            if (load == "plain" || pointer.reach < (by_index ? Reach::elements : Reach::values)) continue;
            if (load == "texture")
                read_as_texture(pointer, draft);
            else if (load == "shared")
                use_shared_copy(pointer, draft);
            else
                use_hint(pointer, load, draft);
        }
    }

private:
    static void use_hint(const KnownPointer& pointer, const std::string& load, VariantDraft& draft) {
        draft.accessor_of(pointer) = {&pointer, input_type(pointer, load), load, "", 1, false};
    }

    static void try_both(const KnownPointer& pointer, VariantDraft& draft) {
        use_hint(pointer, "ldg", draft);
        draft.accessors[pointer.buffer.name + " by index"] = {&pointer, input_type(pointer, "ldg"), "", "", 1,
                                                              false};
    }

    static void use_shared_copy(const KnownPointer& pointer, VariantDraft& draft) {
        const Buffer& buffer = pointer.buffer;
        const std::int64_t count = length(buffer, draft.kernel.call.sizes);
        const std::string copy = unused_name(draft.kernel.unit(), pointer.stem + "_copy");
        draft.code.opening.push_back(fmt::format("const auto {} = warptune::share<{}, {}>({});", copy, count,
                                                 &pointer - draft.kernel.pointers.data(), pointer.code));
        draft.accessor_of(pointer) = {
            &pointer, fmt::format("warptune::SharedTable<{}, {}>", buffer.element.spelling, count),
            "",       copy,
            0,        false};
        assume_equal(draft.variant.route, length_of(buffer), Expression(count));
    }

    bool back_off(KnownPointer& pointer) {
        if (pointer.reach == Reach::parameter)
            follow_pointer(kernel_, pointer,
                           "the body does not compile with an accessor in the pointer's place");
        else if (pointer.reach == Reach::elements)
            pointer.reach = Reach::values;
        else {
            pointer.reach = Reach::none;
            pointer.why_not_indexed += ", and its reads do not compile in another form";
        }
        return pointer.reach != Reach::none;
    }

    KnownKernel& kernel_;
    std::string why_no_copy_;
};

}  // namespace

// A pointer that is followed is still needed, for its elements' indices.
void read_as_texture(const KnownPointer& pointer, VariantDraft& draft) {
    const KnownKernel& kernel = draft.kernel;
    const Buffer& buffer = pointer.buffer;
    const TextureBinding texture = bind_texture(buffer.name, buffer.element.size_bytes,
                                                length(buffer, kernel.call.sizes), kernel.target);
    const bool is_replaced = pointer.reach == Reach::parameter;
    const std::string type = input_type(pointer, texture_strategy(texture));
    const std::string name =
        is_replaced ? pointer.code : unused_name(kernel.unit(), pointer.stem + "_texture");
    const Binding binding{.kind = Binding::Kind::texture, .parameter = buffer.parameter, .texture = texture};
    if (is_replaced) {
        draft.code.parameters[pointer.parameter].in_kernel = type + " " + name;
        draft.step().bindings[pointer.parameter] = binding;
    } else {
        draft.add_parameter(type + " " + name, binding);
    }
    draft.accessor_of(pointer) = {&pointer, type, "", name, 0, false};

    Variant& variant = draft.variant;
    assume_aligned(variant.route, buffer.name, kernel.target.texture_align_bytes);
    assume_texture_covers(variant.route, texture, length_of(buffer), buffer.element.size_bytes);
    if (variant.over_limit.empty()) variant.over_limit = exceeded_texture_limit(texture);
}

std::unique_ptr<Transform> make_loads(KnownKernel& kernel) {
    return std::make_unique<ChooseLoads>(kernel);
}

}  // namespace warptune
