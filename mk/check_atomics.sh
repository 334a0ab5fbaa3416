#!/bin/sh
# Fails unless the compiler makes the arm64 atomics that results will be labelled with. Its
# predefined macros can't tell: clang may leave __ARM_FEATURE_ATOMICS out, and still use LSE.
# usage: check_atomics.sh lse|llsc|outline COMPILER [FLAG...]
set -eu

wanted=$1
shift
code=$(echo 'int add(_Atomic int *count) { return (*count)++; }' | "$@" -O2 -g0 -fno-lto -fno-sanitize=all -S -o - -x c -)
case $code in
*__aarch64_ldadd*) made=outline ;;
*ldadd*) made=lse ;;
*ldaxr* | *ldxr*) made=llsc ;;
*) made=unknown ;;
esac
[ "$made" != "$wanted" ] || exit 0
echo "ATOMICS=$wanted, but $1 makes $made atomics with these flags; take -mcpu and -march out of CC and CFLAGS, or use another compiler" >&2
exit 1
