# leave-root.pl UID PATH... -- PROGRAM ARGUMENT...
#
# Runs a program as an ordinary user, since no process limit binds root. The paths may lie under folders that only
# root can enter, such as /root. In a private mount namespace, each such folder is covered by one that holds those
# paths and nothing else.
use strict;

my ($O_PATH, $CLONE_NEWNS, $MS_BIND, $MS_REC, $MS_SLAVE) = (010000000, 0x20000, 0x1000, 0x4000, 0x80000);

sub mount {
  my ($source, $target, $type, $flags, $options) = @_;
  syscall(0 + $ENV{SYS_mount}, $source, $target, $type, $flags, $options) == 0 or die "mount $target: $!\n";
}

sub ancestors {
  my ($path) = @_;
  my @names = split m{/}, $path;
  return map { join '/', @names[0 .. $_] } 1 .. $#names - 1;
}

my $uid = shift;
my %barrier_of;
while ((my $path = shift) ne '--') {
  my ($barrier) = grep { !((stat)[2] & 1) } ancestors($path);
  $barrier_of{$path} = $barrier if $barrier;
}

if (%barrier_of) {
  syscall(0 + $ENV{SYS_unshare}, $CLONE_NEWNS) == 0
    or die "root cannot make a mount namespace here ($!), so run Tenon as an ordinary user\n";
  mount('none', '/', 0, $MS_REC | $MS_SLAVE, 0);
  my (%handle, %covered);
  sysopen($handle{$_}, $_, $O_PATH) or die "$_: $!\n" for keys %barrier_of;
  $covered{$_}++ or mount('tmpfs', $_, 'tmpfs', 0, 'mode=755') for values %barrier_of;
  umask 022;
  for my $path (sort keys %handle) {
    mkdir for ancestors($path);
    if (-d $handle{$path}) { mkdir $path } elsif (!-e $path) { open my $placeholder, '>', $path }
    mount('/proc/self/fd/' . fileno $handle{$path}, $path, 0, $MS_BIND | $MS_REC, 0);
  }
}

$) = "$uid $uid";
syscall(0 + $ENV{SYS_setgid}, 0 + $uid) == 0 && syscall(0 + $ENV{SYS_setuid}, 0 + $uid) == 0
  or die "cannot become user $uid: $!\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
