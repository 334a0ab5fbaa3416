/* Finds a C++ lb_lock's timed tries, shared tries and upgrades, for `check` to call or name. */
#ifndef COMPILE_TEMPLATES_OPTIONAL_MEMBERS_HPP
#define COMPILE_TEMPLATES_OPTIONAL_MEMBERS_HPP

/* Defines lb_name_of_MEMBER(), whose result has a name if the type has such a public member. */
#define LB_NAMED_MEMBER(member) \
	template <class type> \
	static constexpr auto lb_name_of_##member(type *, int) \
	    ->decltype((void)&type::member, optional_member()) \
	{ \
		return {#member, false, nullptr}; \
	} \
	template <class type> static constexpr optional_member lb_name_of_##member(type *, long) \
	{ \
		return {nullptr, false, nullptr}; \
	}

/*
 * Defines lb_member_MEMBER(), whose result can be called if the member takes that argument. The
 * call is flattened, so that it has no effect on what the compiler inlines into lock().
 */
#define LB_CALLED_MEMBER(member, is_shared, argument) \
	LB_NAMED_MEMBER(member) \
	template <class type> \
	__attribute__((flatten)) static bool lb_call_##member( \
	    struct lock *memory, unsigned wait_us __attribute__((unused))) \
	{ \
		return static_cast<bool>(reinterpret_cast<type *>(memory)->member(argument)); \
	} \
	template <class type> \
	static constexpr auto lb_member_##member( \
	    type *held, unsigned wait_us __attribute__((unused))) \
	    ->decltype((void)static_cast<bool>(held->member(argument)), optional_member()) \
	{ \
		return {#member, is_shared, \
		    !(is_shared) || LOCK_READING == READS_SHARED ? lb_call_##member<type> : \
								   nullptr}; \
	} \
	template <class type> \
	static constexpr optional_member lb_member_##member(type *held, long) \
	{ \
		return lb_name_of_##member(held, 0); \
	}

#define LB_WAIT std::chrono::microseconds(wait_us)
#define LB_DEADLINE std::chrono::steady_clock::now() + LB_WAIT

/* clang-format off */
LB_CALLED_MEMBER(try_lock_for, false, LB_WAIT)
LB_CALLED_MEMBER(try_lock_until, false, LB_DEADLINE)
LB_CALLED_MEMBER(try_lock_shared, true, )
LB_CALLED_MEMBER(try_lock_shared_for, true, LB_WAIT)
LB_CALLED_MEMBER(try_lock_shared_until, true, LB_DEADLINE)
LB_NAMED_MEMBER(lock_upgrade)
LB_NAMED_MEMBER(try_lock_upgrade)
LB_NAMED_MEMBER(unlock_and_lock_shared)
/* clang-format on */

static constexpr lb_lock *LB_NO_LOCK = nullptr;
static const struct optional_member LB_OPTIONAL_MEMBERS[OPTIONAL_MEMBER_COUNT] = {
    lb_member_try_lock_for(LB_NO_LOCK, 0U),
    lb_member_try_lock_until(LB_NO_LOCK, 0U),
    lb_member_try_lock_shared(LB_NO_LOCK, 0U),
    lb_member_try_lock_shared_for(LB_NO_LOCK, 0U),
    lb_member_try_lock_shared_until(LB_NO_LOCK, 0U),
    lb_name_of_lock_upgrade(LB_NO_LOCK, 0),
    lb_name_of_try_lock_upgrade(LB_NO_LOCK, 0),
    lb_name_of_unlock_and_lock_shared(LB_NO_LOCK, 0),
};

#endif
